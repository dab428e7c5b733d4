"""The README's account of the two studies, for a reader who knows none of our terms."""

from functools import partial

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, span
from reshift.pipeline.report.tally import tally
from reshift.pipeline.verdicts import FAILS, HOLDS
from reshift.studies.label_shift import report as label_shift
from reshift.studies.thesis.report import headlines
from reshift.studies.thesis.report.verdicts import main_verdicts

DATA = {
    "digits": "Handwritten digits, our networks",
    "cifar10-ferrer": "CIFAR-10, Luciana Ferrer's networks",
    "cifar100-ferrer": "CIFAR-100, Ferrer's networks",
    "retinopathy": "Retinopathy, the authors' network",
}


def _as_tests(tallied: str) -> str:
    return tallied.replace("parts", "tests")


def thesis(findings: Results) -> str:
    verdict = main_verdicts(findings).set_index("claim")["verdict"]
    unless = headlines.exception(findings)
    return f"""\
**Its main claim {headlines.SAID[verdict["I-brier"]]}. In all, {_as_tests(tally(main_verdicts(findings)))}**

Heiser's 2018 thesis corrects a classifier's probabilities, given only the new **class shares** (how common each class
now is). Its method, **BGA**, moves the probabilities as little as it can until they average to those shares. **PPA**,
the textbook correction, multiplies them by new share over old share. We repeat its experiment with our own models, on
{headlines.datasets(findings)} real datasets. A **case** is one model on one artificially changed test set. A **gain**
is the relative fall in the probabilities' squared error. A verdict is **inconclusive** if the data allow both answers,
and a **reading** is one way to settle what the thesis leaves open.

{markdown(headlines.main_findings(findings))}

We added the test of claim 1 after seeing the figures.{f" The claim has an exception: {unless}." if unless else ""}
The last column puts the same tests to results that the author published a year later, with a variant of PPA.
{headlines.on_sound_rows(findings)}"""


def study_of_2020(findings: Results) -> str:
    claims = findings.table("label_shift/claims")
    ratio, rows = partial(number, digits=2), []
    for (dataset, shift), parts in claims.groupby(["dataset", "shift"], sort=False):
        main = parts[parts["claim"].str.startswith("L1-")].iloc[0]
        twins = claims.loc[claims["dataset"] == dataset, "shift"].nunique() > 1
        drawn = ", shifted as their code does" if shift.endswith("-as-coded") else ", shifted as they describe"
        rows.append(
            {
                "Data": DATA.get(dataset, dataset) + (drawn if twins else ""),
                "Its error over the best rival's (95% interval)": f"{ratio(main['estimate'])} ({span(main, ratio)})",
                "Verdict": main["verdict"],
            }
        )
    verdicts = [row["Verdict"] for row in rows]
    return f"""\
**Its main claim holds in {verdicts.count(HOLDS)} of {len(rows)} experiments, and fails in {verdicts.count(FAILS)}.**

Alexandari, Kundaje and Shrikumar (2020) estimate the new class shares from unlabelled rows. They **calibrate** the
probabilities, which is to refit them on old labels, and then take the shares of maximum likelihood. They claim a
smaller error than rivals that invert the confusion matrix: a ratio below 1 here. For two datasets, their code
changes the shares otherwise than they describe, so we try both.

{markdown(pd.DataFrame(rows))}

Each experiment also tests five lesser claims. In all, {_as_tests(tally(claims))}
{_as_tests(label_shift.against_the_authors_methods(findings))}"""
