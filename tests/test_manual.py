"""The manual's examples, run as they are printed."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest

from reshift.cli.main import main
from tests.support.data import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_page_on_correcting(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, printed in zip(blocks("correcting.md", "python"), blocks("correcting.md", "text"), strict=True):
        with warnings.catch_warnings(action="error", category=UserWarning):
            exec(code, names)
        assert capsys.readouterr().out == printed
    for line in "".join(blocks("correcting.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert pd.read_csv("decided.csv")["Yes"].mean() == pytest.approx(0.034)
    assert pd.read_csv("ranged.csv")["Yes"].tolist() == pytest.approx(names["ranged"]["Yes"].tolist())
    assert pd.read_csv("raked.csv")["score"].tolist() == pytest.approx(names["raked"].tolist())
    assert set(pd.read_csv("decided.csv")["decision"]) == {"lend", "refuse"}


def test_the_guide(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    with warnings.catch_warnings(action="error", category=UserWarning):
        exec("".join(blocks("guide.md", "python")), names)
    assert [capsys.readouterr().out] == blocks("guide.md", "text")
    for line in "".join(blocks("guide.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert pd.read_csv("corrected.csv")["yes"].tolist() == pytest.approx(names["fixed"].tolist())


def test_the_map_of_the_thesis_names_real_files_and_tests():
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    tests = "".join(path.name + path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)", page)
    assert len(named) > 10 and not [name for name in named if name not in tests]
    for path in re.findall(r"`((?:core|studies|pipeline|storage|corrections)/[\w/.]*)`", page):
        assert (ROOT / "src/reshift" / path).exists(), path


def test_the_page_on_zero_shot_models(shared, monkeypatch, capsys):
    monkeypatch.chdir(shared / "networks/agnews_gpt2")
    exec(blocks("zero-shot.md", "python")[0], {})
    assert [capsys.readouterr().out] == blocks("zero-shot.md", "text")


def test_the_custom_adjuster():
    names = {}
    exec(blocks("extending.md", "py")[0], names)
    adjusted = names["shrink"](np.full((1, 2), 0.5), np.array([0.9, 0.1]), np.array([0.5, 0.5]))
    assert adjusted[0] == pytest.approx([0.7, 0.3])


def test_the_readme_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"Yes": [0.1, 0.6], "No": [0.9, 0.4]}).to_csv("preds.csv", index=False)
    assert main(shlex.split(blocks("../README.md", "sh")[-1])[1:]) == 0
    assert pd.read_csv("fixed.csv")["Yes"].mean() == pytest.approx(0.033)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "results/README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page} links to {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            # Git hosts drop a heading's punctuation.
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page}: {anchor}"
