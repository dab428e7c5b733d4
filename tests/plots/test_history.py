"""The plot and the page of a tracked history."""

import shutil
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy.special import expit

import reshift
from reshift.cli.main import main

HOSTILE = ["<img src=x onerror=alert(1)>", '</td>"$x^2$ &amp;']
PIPELINE_ONLY = ("jinja2", "pydantic", "snakemake", "sklearn", "cvxpy", "pandas")


def rows(shifts, size=400):
    """In each period, the true log odds are the model's plus its shift."""
    rng = np.random.default_rng(0)
    logits, period = rng.normal(size=size * len(shifts)), np.repeat(np.arange(len(shifts)), size)
    labels = rng.random(len(logits)) < expit(logits + np.array(shifts)[period])
    return pd.DataFrame({"score": expit(logits), "y": labels.astype(int), "week": period})


def tracked(shifts, **options):
    table = rows(shifts)
    return reshift.track(table["score"], table["y"], period=table["week"], **options)


@pytest.mark.parametrize(
    ("shifts", "delay", "answer"),
    [
        ([2] * 6, 1, "Correcting helped"),
        ([1, -1] * 4, 1, "Correcting did harm"),
        ([2, 2], 0, "There is no backtest"),
    ],
)
def test_the_plot_answers_first(shifts, delay, answer):
    with mpl.rc_context({"font.size": 17}):
        figure = tracked(shifts, delay=delay).plot()
        assert mpl.rcParams["font.size"] == 17
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.get_suptitle().startswith(answer)


def test_the_plot_shows_the_table():
    history = tracked([0, 2, 2, 2, -2], compare=np.full(2000, 0.5))
    gains, shares, _, scale, _ = history.plot().axes
    helped, harmed = (each.get_paths()[0].vertices[:, 1] for each in gains.collections)
    assert (helped.max(), harmed.min()) == (history.table["gain"].max(), history.table["gain"].min())
    np.testing.assert_array_equal(shares.lines[2].get_ydata(), history.table[f"true_{history._backtest.classes[1]}"])
    np.testing.assert_array_equal(scale.lines[0].get_ydata(), history.table["scale"])


def test_the_command_needs_only_the_plot_extra(tmp_path):
    rows([2] * 3).to_csv(tmp_path / "in.csv", index=False)
    line = "track in.csv --column score --label y --period week --report page.html --plot plot.svg"
    code = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {PIPELINE_ONLY}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from reshift.cli.main import main
sys.exit(main({line.split()}))
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert all("Correcting " in (tmp_path / name).read_text(encoding="utf-8") for name in ("page.html", "plot.svg"))


@pytest.mark.parametrize(("name", "message"), [("in.csv", "must end in .html"), ("no/a.html", "does not exist")])
def test_a_bad_place_for_the_report_is_refused_first(tmp_path, monkeypatch, capsys, name, message):
    monkeypatch.chdir(tmp_path)
    assert main(f"track in.csv --label y --period week --report {name}".split()) == 1
    assert message in capsys.readouterr().err


@pytest.mark.skipif(shutil.which("chromium") is None, reason="needs chromium on the PATH")
def test_the_page_in_a_browser(tmp_path):
    table, weeks = rows([1, -1] * 3), [f"{text}{week}" for week in range(3) for text in HOSTILE]
    probs = pd.DataFrame(dict(zip(HOSTILE, (1 - table["score"], table["score"]), strict=True)))
    period = pd.Series(pd.Categorical.from_codes(table["week"], weeks, ordered=True))
    reshift.track(probs, np.array(HOSTILE)[table["y"]], period=period).report(tmp_path / "page.html")
    address, problems, requests = (tmp_path / "page.html").as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width in (1280, 375):
            page = browser.new_page(viewport={"width": width, "height": 700})
            page.on("console", lambda message: problems.append(message.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            page.click("summary")
            answer = page.locator(".note")
            assert answer.inner_text().startswith("Correcting did harm") and answer.evaluate("e => e.offsetTop") < 150
            assert "no reason to replace" in page.inner_text("body")
            assert page.locator("details tbody th").all_inner_texts() == weeks
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
            assert widths == [720 if width < 640 else 1480] * 3
    assert not problems and {each for each in requests if not each.startswith("data:")} == {address}


def test_a_plot_is_the_same_file_each_time_and_keeps_its_text(tmp_path):
    rows([2] * 3).to_csv(tmp_path / "in.csv", index=False)
    with mpl.rc_context():
        mpl.rcdefaults()
        for name in "ab":
            assert not main(
                ["assess", str(tmp_path / "in.csv"), "--column=score", "--label=y", f"--plot={tmp_path / name}.svg"]
            )
    first, second = ((tmp_path / f"{name}.svg").read_text(encoding="utf-8") for name in "ab")
    assert ">precision</text>" in first and first == second
