"""The manual's examples, run as they are printed."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from reshift.cli.main import main
from tests.support.data import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("correcting.md", "python")[0], names)
    assert capsys.readouterr().out == blocks("correcting.md", "text")[0]
    assert names["after"] < names["before"] / 2
    for line in blocks("correcting.md", "sh")[0].splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert pd.read_csv("fixed.csv")["Yes"].mean() == pytest.approx(0.034)
    assert Path("again.csv").read_bytes() == Path("fixed.csv").read_bytes()


def test_the_custom_divergence():
    *setup, call = blocks("extending.md", "python")[0].splitlines()
    names = {}
    exec("\n".join(setup), names)
    assert sum(eval(call, names)) == pytest.approx(1.5)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "results/README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page} links to {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings], f"{page}: {anchor}"
