"""One table of cases. Each goes through Python and the command, for the same numbers, warnings and refusals."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main

SCORES = np.array([0.2, 0.5, 0.7, 0.4, 0.6, 0.3])
MANY = np.linspace(0.01, 0.99, 90)
OTHER_COLUMNS = {"g": list("aaabbb"), "m": [1, 1, 2, 2, 2, 2], "zip": [1001] * 3 + [1003] * 3}
MARGINS = np.log(SCORES / (1 - SCORES))
ONE, SICK = {"score": SCORES}, {"sick": SCORES}
TWO = {"good": 1 - SCORES, "bad": SCORES}
THREE = {"none": (1 - SCORES) / 2, "repair": (1 - SCORES) / 2, "total_loss": SCORES}
SORTED = dict(
    zip(["s1", "s2", "s3"], np.array([[0.8, 0.15, 0.05], [0.5, 0.4, 0.1], [0.45, 0.4, 0.15]] * 2).T, strict=True)
)
# Missing a bad row costs 2 and a false alarm 1, so the decision is "bad" above 1/3.
BAD = ["good", "bad", "bad", "bad", "bad", "good"]


@dataclass
class Case:
    """`means` are those of the last probability column, in each group. A prior of several lines is a table."""

    predictions: dict
    prior: str = ""
    means: object = None
    by: str = "g"
    classes: tuple = ()
    logits: bool = False
    weights: list | None = None
    labels: list | None = None
    costs: str = ""
    decisions: list | None = None
    warning: str = ""
    refusal: str = ""


def costing(costs, decisions=None, refusal=""):
    return Case(TWO, "good=0.55,bad=0.45", costs=costs, decisions=decisions, refusal=refusal)


CASES = {
    "fractions": Case(TWO, "bad=0.3,good=0.7", 0.3),
    "percentages": Case(TWO, "Bad=30,Good=70", 0.3),
    "counts": Case(TWO, "bad=6,good=14", 0.3),
    "a wrong sum": Case(TWO, "bad=0.3,good=0.3", refusal="prior sums to 0.6"),
    "one share": Case(ONE, "0.3", 0.3),
    "one share above 1": Case(ONE, "30", refusal="30 is more than 1"),
    "the other class alone": Case(ONE, "no=0.7", 0.3),
    "a column of class 0": Case({"p0": SCORES}, "0=0.3,1=0.7", 0.3),
    "a name that hints at class 0": Case({"fold0_score": SCORES}, "0=0.7,1=0.3", refusal="cannot tell the class of"),
    "classes that say nothing": Case(ONE, "cat=0.3,dog=0.7", refusal="cannot tell the class of 'score'"),
    "stated classes beat words": Case(ONE, "no=0.3,yes=0.7", 0.3, classes=("yes", "no")),
    "one of the stated classes": Case(ONE, "cat=0.7", 0.3, classes=("cat", "dog")),
    "Y and N": Case({"Y": SCORES}, "g,Y,N\na,30,70\nb,10,90", [0.3, 0.1]),
    "counts under Y and N": Case({"Y": SCORES}, "g,Y,N\na,3,7\nb,1,9", refusal="count of the other class"),
    "a stated class beats a size": Case(ONE, "g,AML,ALL\na,3,7\nb,1,9", [0.3, 0.1], classes=("ALL", "AML")),
    "a count and its total": Case(SICK, "g,total,sick\na,10,3\nb,20,2", [0.3, 0.1]),
    "counts or percentages beside a size": Case(SICK, "g,sick,n\na,30,400\nb,10,900", refusal="--prior-total"),
    "counts that are no percentages": Case(SICK, "g,sick,n\na,120,400\nb,90,900", [0.3, 0.1]),
    "a count above its total": Case(SICK, "g,total,sick\na,10,30\nb,20,2", refusal="'sick' is 30 out of 10"),
    "a count and two sizes": Case(SICK, "g,sick,n,population\na,3,10,99\nb,1,10,99", refusal="3 is more than 1"),
    "a class named total": Case(THREE, "g,total_loss,repair,none\na,0.1,0.2,0.7\nb,2,3,5", [0.1, 0.2]),
    "a class that the predictions lack": Case(TWO, "g,good,bad,ugly\na,7,3,1\nb,9,1,1", refusal="'ugly' may count"),
    "another number beside fractions": Case(TWO, "g,lead,good,bad\na,0.4,0.7,0.3\nb,0.8,0.9,0.1", [0.3, 0.1]),
    "counts short of their total": Case(TWO, "g,good,bad,total\na,7,3,10\nb,9,1,20", refusal="'total' is 20"),
    "percentages beside a size": Case(TWO, "g,good,bad,total\na,70,30,812\nb,90,10,55", [0.3, 0.1]),
    "a unit in the heading": Case(ONE, "g,Prevalence (%)\na,0.8\nb,0.4", [0.008, 0.004]),
    "a rate per 100,000": Case(ONE, 'g,"rate per 100,000"\na,800\nb,0.4', [0.008, 4e-6]),
    "percentages above 1": Case(SICK, "g,pct_sick\na,30\nb,0.5", [0.3, 0.005]),
    "a unit in doubt": Case(SICK, "g,pct_sick\na,0.3\nb,0.5", refusal="percentages or fractions"),
    "per mille": Case(ONE, "g,Rate (‰)\na,0.8\nb,40", [0.0008, 0.04]),
    "a unit in words": Case(ONE, "g,rate per 100 thousand\na,800\nb,40", [0.008, 0.0004]),
    "a unit after a stroke": Case(ONE, "g,rate/1k\na,0.8\nb,40", [0.0008, 0.04]),
    "a unit that is not understood": Case({"je_1000": SCORES}, "g,je_1000\na,0.8\nb,0.4", refusal="--prior-unit"),
    "a unit beside an unknown": Case(ONE, "g,rate (%)\na,0.8\nb,?", refusal="not in each of its cells"),
    "a unit in a column": Case(ONE, "g,unit,rate\na,%,0.8\nb,%,0.4", refusal="percentages or fractions"),
    "a unit under the heading": Case(ONE, "g,rate\nArea,%\na,0.8\nb,0.4", refusal="percentages or fractions"),
    "percentages in other rows": Case(ONE, "g,rate\na,0.8\nb,0.4\nc,12.5\nd,3", refusal="percentages or fractions"),
    "a percent sign in a class": Case({"over_50%": SCORES}, "g,over_50%\na,0.3\nb,0.1", [0.3, 0.1]),
    "a percent sign in some cells": Case(ONE, "g,rate\na,0.8\nb,0.4%", refusal="not in each of its cells"),
    "percent signs": Case(ONE, "g,rate\na,30%\nb,0.5%", [0.3, 0.005]),
    "a rate among other numbers": Case(ONE, "g,low,rate,high\na,0.2,0.3,0.4\nb,0,0.1,0.2", [0.3, 0.1]),
    "a heading that says nothing": Case(ONE, "g,stay\na,0.3\nb,0.1", refusal="--prior-columns"),
    "rows of absent groups": Case(ONE, "g,rate\nx,#DIV/0!\na,0.3\nb,0.1\nx,-7\n,\nz,NA", [0.3, 0.1]),
    "a bad cell in the first row": Case(ONE, "g,rate\na,#DIV/0!\nb,0.1\nc,0.2", refusal="'#DIV/0!' is not a number"),
    "notes under the table": Case(ONE, "g,n,rate\na,9,0.3\nb,9,0.1\n\nSource: ONS\nRevised, May", [0.3, 0.1]),
    "a bad cell after a note": Case(ONE, "g,rate\na,0.3\nSouth\nb,x", refusal="group 'b', column 'rate': 'x'"),
    "a second header": Case(ONE, "g,rate\nArea,Estimate\na,0.3\nb,0.1", [0.3, 0.1]),
    "a group that is listed twice": Case(ONE, "g,rate\na,0.3\nb,0.1\nb,0.2", refusal="'b' appears twice"),
    "a group that is not listed": Case(ONE, "g,rate\na,0.3", refusal="has no group 'b'"),
    "an unknown group": Case(ONE, "g,rate\na,0.3\nb,?", [0.3, 1.3 / 3]),
    "lost zeros": Case(ONE, "zip,rate\n01001,0.3\n01003,0.1\n51001,0.9", [0.3, 0.1], by="zip"),
    "crossed groups": Case(ONE, "m,g,rate\n1,a,0.3\n2,a,0.1\n2,b,0.2\n1,b,x", [0.3, 0.1, 0.2], by="g,m"),
    "a group with no weight": Case(
        ONE, "g,rate\na,0.3\nb,", [0.3, 1.3 / 3], weights=[1, 1, 1, 0, 0, 0], warning="no row has any weight"
    ),
    "no weight in any group": Case(TWO, "g,good,bad\na,7,3\nb,9,1", weights=[0] * 6, refusal="is 0 in every row"),
    "log-probabilities by name": Case({"logprob_yes": np.log(SCORES)}, "0.3", 0.3),
    "log-probabilities as logits": Case({"logprob": np.log(SCORES)}, "0.3", 0.3, logits=True),
    "a ratio of log-probabilities": Case({"logprob_ratio": np.log(SCORES)}, "0.3", 0.3, logits=True),
    "log-probabilities as scikit-learn names them": Case({"log_proba": np.log(SCORES)}, "0.3", 0.3),
    "log-probabilities with no name": Case({"s": np.log(SCORES)}, "0.3", refusal="--log-probs"),
    "log-odds that never pass 0": Case({"s": np.log(MANY) / 20}, "0.3", logits=True, refusal="--log-probs"),
    "a label that was not returned": Case({"a": [-np.inf, *np.log(SCORES[1:])], "b": -1}, "a=3,b=7", 0.7, logits=True),
    "logits that are not declared": Case({"a": np.log(SCORES), "b": -1}, "a=3,b=7", refusal="--logits"),
    "probabilities as logits": Case(THREE, "none=1,repair=1,total_loss=2", logits=True, refusal="look like prob"),
    "one probability as a logit": Case({"s": MANY}, "0.3", logits=True, refusal="look like probabilities"),
    "several labels a row": Case({"a": SCORES, "b": 0.9}, "a=3,b=7", refusal="several labels"),
    "sorted rows": Case(SORTED, "s1=2,s2=1,s3=1", refusal="sorted downward"),
    "the predicted label's score": Case({"confidence": SCORES / 2 + 0.5}, "0.3", refusal="predicted label"),
    "one minus a margin": Case({"a": 1 - MARGINS, "b": MARGINS}, "a=3,b=7", refusal="that other alone"),
    "one minus a margin, as logits": Case({"a": 1 - MARGINS, "b": MARGINS}, "a=3,b=7", logits=True, refusal="alone"),
    "the margin alone": Case({"b": MARGINS}, "0.3", 0.3, logits=True),
    "a column named for no": Case({"churn_no": SCORES}, "yes=0.3,no=0.7", refusal="--positive"),
    "and its class stated": Case({"churn_no": SCORES}, "yes=0.3,no=0.7", 0.7, classes=("yes", "no")),
    "counts beside all the rows": Case({"positive": SCORES}, "g,screened,positive\na,9,4\nb,9,3", refusal="'total'"),
    "counts beside a stated class": Case(SICK, "g,well,sick\na,7,3\nb,9,1", [0.3, 0.1], classes=("well", "sick")),
    "one percentage in another row": Case(ONE, "g,rate\na,0.8\nb,0.4\nc,1.5", refusal="percentages or fractions"),
    "a decimal zero": Case(ONE, "0E-9=0.7,1.000000000=0.3", 0.3),
    "long form": Case(TWO, "g,kind,n\na,good,7\na,bad,3\nb,bad,1\nb,good,9", [0.3, 0.1]),
    "long form, the number first": Case(TWO, "share,kind,g\n0.7,good,a\n0.3,bad,a\n0.1,bad,b\n0.9,good,b", [0.3, 0.1]),
    "long form with a pair left out": Case(
        THREE, "g,kind,n\na,none,5\na,repair,2\na,total_loss,3\nb,none,9\nb,total_loss,1", [0.3, 0.1]
    ),
    "long form with subtotals": Case(TWO, "g,kind,n\na,good,7\na,bad,3\na,,10\nb,bad,1\nb,good,9\nb,,10", [0.3, 0.1]),
    "long form beside one column": Case(SICK, "g,kind,n\na,well,7\na,sick,3\nb,sick,1\nb,well,9", [0.3, 0.1]),
    "long form of 0 and 1": Case(ONE, "g,y,n\na,0,7\na,1,3\nb,1,1\nb,0,9", [0.3, 0.1]),
    "long form with a third class": Case(TWO, "g,kind,n\na,good,7\na,bad,3\na,ugly,1\nb,good,9", refusal="'ugly'"),
    "long form with two numbers": Case(TWO, "g,kind,n,w\na,good,7,1\na,bad,3,1\nb,bad,1,1", refusal="--prior-columns"),
    "long form with a group spelt twice": Case(TWO, "g,kind,n\na,good,7\nA,bad,3\nb,good,9\nb,bad,1", refusal="alike"),
    "a group in two years": Case(ONE, "g,year,rate\na,2023,0.3\na,2024,0.2\nb,2024,0.1", refusal="appears twice"),
    "long form for all the rows": Case(TWO, "kind,n\nbad,6\ngood,14", 0.3, by=""),
    "a table of groups with no groups": Case(TWO, "g,good,bad\na,7,3\nb,9,1", by="", refusal="needs --by"),
    "verdicts": Case({"judge": [False, True, True, False, True, False]}, "0.5", 0.5),
    "labels by meaning": Case(ONE, labels=["yes", "no", "yes", "", "no", "no"]),
    "labels beside class 0's column": Case({"p0": SCORES}, labels=[1, 0, 0, 1, 0, 1]),
    "a class called none": Case(SICK, labels=["none", "sick", "sick", "none", "sick", "none"]),
    "a third label": Case(SICK, labels=["well", "sick", "odd", "well", "sick", "well"], refusal="'odd' is not a class"),
    "labels that say nothing": Case(ONE, labels=["cat", "dog"] * 3, refusal="cannot tell the class of 'score'"),
    "costs": costing("truth,good,bad\ngood,0,1\nbad,2,0", BAD),
    "costs in any order, with remarks": costing("bad,note,class,good\n0,missed,bad,2\n1,alarm,good,0", BAD),
    "costs by response": costing("response,good,bad\ngood,0,2\nbad,1,0", BAD),
    "costs under Actual": costing("x,Actual good,Actual bad\nPredict good,0,2\nPredict bad,1,0", BAD),
    "costs of actions by row": costing("x,good,bad\npay,0,2\nstop,1,0", ["pay", *["stop"] * 4, "pay"]),
    "costs in long form": costing("cost,estimate,truth\n1,bad,good\n2,good,bad", BAD),
    "costs with a pair left out": costing("truth,action,cost\ngood,pay,0\nbad,stop,1", refusal="no cost for deciding"),
    "costs whose headings disagree": costing(
        "truth,true good,true bad\ngood,0,2\nbad,1,0", refusal="headings disagree"
    ),
    "costs of the classes 0 and 1": Case(ONE, "0.45", costs="response,0,1\n0,0,2\n1,1,0", decisions=[0, 1, 1, 1, 1, 0]),
    "costs by forecast": costing("forecast,good,bad\ngood,0,2\nbad,1,0", refusal="both its rows and its columns"),
    "costs in rows named pred_": costing(",good,bad\npred_good,0,2\npred_bad,1,0", BAD),
    "costs under an unknown word": costing(
        "Wahrheit,good,bad\ngood,0,1\nbad,2,0", refusal="both its rows and its columns"
    ),
    "costs under no word": costing(",good,bad\ngood,0,1\nbad,2,0", BAD),
    "costs beside the rows' numbers": costing(",truth,good,bad\n0,good,0,1\n1,bad,2,0", BAD),
    "costs beside another number": costing(
        "truth,good,bad,id\ngood,0,1,8\nbad,2,0,9", refusal="looks like no decision"
    ),
    "costs in a long form of unknown words": costing("from,to,cost\ngood,bad,1\nbad,good,2", refusal="is no decision"),
    "one cost a class": costing("class,cost\ngood,1\nbad,2", refusal="is no decision"),
    "costs with no names for the rows": costing("good,bad\n0,1\n2,0", refusal="matches no column"),
    "gains": costing("profit,good,bad\ngood,0,-1\nbad,-2,0", refusal="the least is chosen"),
    "costs in dollars": costing("truth,good,bad\ngood,$0,1\nbad,$2,0", refusal="'$0' is not a number"),
    "costs that leave out a class": costing("truth,good,bad\ngood,0,1", refusal="leaves out 'bad'"),
}


def rows_of(case):
    extra = {name: column for name, column in {"w": case.weights, "y": case.labels}.items() if column}
    return pd.DataFrame(OTHER_COLUMNS).join(pd.DataFrame(case.predictions | extra), how="right")


def through_python(case):
    rows, names = rows_of(case), list(case.predictions)
    probs = rows[names if len(names) > 1 else names[0]]
    options = {"classes": case.classes or None, "logits": case.logits}
    if case.labels:
        return pd.DataFrame(reshift.recalibrate(probs, rows["y"], **options))
    if "\n" in case.prior:
        prior, options["by"] = pd.read_csv(io.StringIO(case.prior)), rows[case.by.split(",")] if case.by else None
    else:
        prior = {name: float(share) for name, share in re.findall(r"([^,=]+)=([\d.]+)", case.prior)} or float(
            case.prior
        )
    adjusted = reshift.adjust(probs, prior, loss="log", sample_weight=case.weights, **options)
    if case.costs:
        return pd.DataFrame(adjusted).assign(decision=reshift.decide(adjusted, pd.read_csv(io.StringIO(case.costs))))
    return pd.DataFrame(adjusted)


def arguments_of(case):
    rows_of(case).to_csv("in.csv", index=False)
    if case.labels:
        line = ["recalibrate", "--label", "y"]
    elif "\n" in case.prior:
        Path("prior").write_text(case.prior)
        line = ["adjust", "--loss", "log", "--prior", "prior", *(["--by", case.by] if case.by else [])]
    else:
        line = ["adjust", "--loss", "log", "--prior", case.prior]
    Path("costs").write_text(case.costs)
    flags = {
        f"--column {next(iter(case.predictions))}": len(case.predictions) == 1,
        "--negative {} --positive {}".format(*case.classes or "--"): case.classes,
        "--logits": case.logits,
        "--weight w": case.weights,
        "--costs costs": case.costs,
    }
    return [*line, "in.csv", *" ".join(flag for flag, is_given in flags.items() if is_given).split()]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_python_and_the_command_agree(case, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    status = main(arguments_of(case))
    out, said = capsys.readouterr()
    if case.refusal:
        assert status == 1 and case.refusal in said
        with warnings.catch_warnings(action="ignore"), pytest.raises(reshift.InputError, match=re.escape(case.refusal)):
            through_python(case)
        return
    assert status == 0, said
    with warnings.catch_warnings(record=True, action="always") as caught:
        expected = through_python(case)
    warned = [str(each.message) for each in caught]
    assert warned == re.findall("reshift: warning: (.*)", said)
    assert [case.warning in each for each in warned] == ([True] if case.warning else [])
    written = pd.read_csv(io.StringIO(out))
    pd.testing.assert_frame_equal(written[expected.columns], expected, check_dtype=False, atol=1e-9, rtol=0)
    last = written[list(case.predictions)[-1]]
    if case.decisions:
        assert written["decision"].tolist() == case.decisions
    elif case.labels:
        # The labels of each case go with the scores, so a reading in reverse would turn the ranking round.
        assert last.argsort().tolist() == SCORES.argsort().tolist()
    elif "\n" in case.prior and case.by:
        means = last.groupby([written[by] for by in case.by.split(",")]).mean()
        assert means.tolist() == pytest.approx(case.means, abs=1e-8)
    else:
        assert last.mean() == pytest.approx(case.means)
