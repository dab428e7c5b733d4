"""reshift export, and the recipe for production as the manual prints it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reshift.corrections.sql.dialects import DIALECTS
from tests.support.data import ROOT
from tests.support.sql import in_sqlite

PAGE = (ROOT / "docs/production.md").read_text(encoding="utf-8")


def test_the_recipe(command):
    random = np.random.default_rng(0)
    score = random.beta(2, 4, 400)
    rows = pd.DataFrame({"score": score, "region": ["north", "south"] * 200})
    rows.to_csv("recent.csv", index=False)
    rows.assign(week=np.arange(400) // 50, y=1 * (random.random(400) < score**2)).to_csv("history.csv", index=False)
    today = rows[:3].assign(region=["north", "south", "west"])
    today.to_csv("today.csv", index=False)
    Path("rates.csv").write_text("region,rate\nnorth,0.1\nsouth,0.2\n")
    fit, apply, export = re.findall(r"^reshift (.*)", PAGE, re.MULTILINE)

    def in_sql(query):
        return [row[-1] for row in in_sqlite(query, "predictions", pa.Table.from_pandas(today))[1]]

    command(fit)
    command(apply)
    applied = pd.read_csv("corrected.csv")["score"].tolist()
    assert in_sql(command(export)) == pytest.approx([*applied[:2], score[2]], abs=1e-9)
    assert in_sql(command(export.replace("keep", "overall"))) == pytest.approx(applied, abs=1e-9)
    assert in_sql(command(export.removesuffix("--unknown keep")))[2] is None
    command("track history.csv --column score --period week --label y --save now.json")
    command("apply now.json today.csv -o corrected.csv")
    tracked = pd.read_csv("corrected.csv")["score"]
    assert (tracked < today["score"]).all()
    assert in_sql(command(export.replace("model", "now"))) == pytest.approx(tracked.tolist(), abs=1e-9)


def test_the_help_and_the_manual_name_every_dialect(command, capsys):
    with pytest.raises(SystemExit):
        command("export --help")
    shown = capsys.readouterr().out
    assert all(name in shown and f"`{name}`" in PAGE for name in DIALECTS)


def test_columns_name_all_their_classes_or_none(command):
    model = ROOT / "tests/released/v1/adjuster.json"
    assert "or for none" in command("export --sql duckdb --table t --columns cat=a,b", str(model), fails=True)


def test_log_probabilities_are_not_taken_for_what_they_are_not(command):
    Path("in.csv").write_text("logprob\n-1.6\n-0.1\n")
    fit, export = "adjust in.csv --column logprob --prior 0.3 --save m.json", "export m.json --sql duckdb --table t"
    command(f"{fit} --logits")
    assert "log-odds" in command(export, fails=True)
    assert "adjusted_odds" in command(f"{export} --column odds")
    command(f"{fit} -o out.csv")
    rows = in_sqlite(command(export.replace("duckdb", "sqlite")), "t", pa.table({"logprob": [-1.6, -0.1]}))[1]
    assert [row[1] for row in rows] == pytest.approx(pd.read_csv("out.csv")["logprob"].tolist())


@pytest.mark.parametrize(
    ("header", "stated"),
    [
        (".pred_b,.pred_a", ""),
        (".pred_b,.pred_a", "--columns .pred_a,.pred_b"),
        ("P:Class=b,P:Class=a", "--columns b=P:Class=b,a=P:Class=a"),
        ("P:Class=b,P:Class=a", "--columns P:Class=b,P:Class=a"),
    ],
)
@pytest.mark.parametrize("fit", ["adjust --prior a=0.1,b=0.9", "recalibrate --label y", "track --label y --period t"])
def test_the_query_reads_the_columns_of_the_fitted_file(command, fit, header, stated):
    Path("in.csv").write_text(f"{header},y,t\n0.8,0.2,b,1\n0.4,0.6,a,2\n")
    first, second = header.split(",")
    command(f"{fit} in.csv --columns b={first},a={second} --save m.json -o fitted.csv")
    command(f"apply m.json in.csv --columns b={first},a={second} -o out.csv")
    query = command(f"export m.json --sql sqlite --table t {stated}")
    names, rows = in_sqlite(query, "t", pa.Table.from_pandas(pd.read_csv("in.csv")))
    found = pd.DataFrame(rows, columns=names)
    for name in (first, second):
        assert found[f"adjusted_{name}"].tolist() == pytest.approx(pd.read_csv("out.csv")[name].tolist())
