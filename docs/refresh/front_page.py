"""The README's account of the two studies, for a reader who knows none of our terms."""

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent
from reshift.pipeline.verdicts import FAILS, HOLDS
from reshift.studies.thesis.filter_sweep import CAPS
from reshift.studies.thesis.report import headlines
from reshift.studies.thesis.report.effects import amount
from reshift.studies.thesis.sources import THIS_RUN

EFFECTS = {
    "I-brier": "Cases improved, given shares 4 points off",
    "F2": "Points ahead of PPA, if more than the shares changed",
    "E2-brier": "Cases harmed, if only the shares changed and are given 8 points off",
}


def thesis(findings: Results) -> str:
    sources = headlines.sources(findings)
    pooled = sources.pop(THIS_RUN)
    main, verdicts = pooled["I-brier"], [part["verdict"] for part in pooled.values()]
    columns = {
        name: [parts["I-brier"]["datasets"], *(amount(parts[part]["estimate"], part) for part in EFFECTS)]
        for name, parts in sources.items()
    }
    table = pd.DataFrame({"BGA": ["Datasets", *EFFECTS.values()]} | columns)
    beyond, within = headlines.sides(findings.table("thesis/harm").query("source == 'all'"))
    unless = headlines.exception(findings).replace(" (covariate shift)", "")
    return f"""\
**Its main claim, that BGA helps in most cases, {headlines.SAID[main["verdict"]]} on {main["datasets"]} datasets with \
our own models.**{f" But {unless}." if unless else ""}
Of our {len(verdicts)} tests of the thesis, {verdicts.count(HOLDS)} hold and {verdicts.count(FAILS)} fail; several
depend on the data.

**BGA** (Heiser, 2018) moves probabilities as little as it can until they average to the new **shares** of the classes.
**PPA**, the textbook correction, rescales them. A **case** is one model on one artificially changed test set, judged by
squared error.

{markdown(table)}

Rdatasets is mostly surveys; the benchmarks resemble the thesis's data. The last column is its author's later results,
without very poor models, against a variant of PPA. In ours, the thesis's filters keep
{percent(headlines.share_kept(findings), 0)} of the test sets: large changes, under accurate models. On a sample, BGA
improves {percent(headlines.improved_under(findings, floor=0), 0)} of cases if small changes count too, and \
{percent(headlines.improved_under(findings, cap=min(CAPS)), 0)} where squared error was lowest.

**{headlines.RULE}.** It harms {percent(beyond["estimate"], 0)} of such cases, and {percent(within["estimate"])} of the
rest. We found this rule, and set the main test, after seeing results."""


def study_of_2020(findings: Results) -> str:
    claims = findings.table("label_shift/claims")
    verdicts = claims.loc[claims["claim"].str.startswith("L1-"), "verdict"].tolist()
    held, failed = verdicts.count(HOLDS), verdicts.count(FAILS)
    return f"""\
**Its main claim holds in {held} of {len(verdicts)} experiments, and fails in {failed}.**
Alexandari, Kundaje and Shrikumar (2020) say that maximum likelihood on calibrated probabilities best estimates the new
shares from unlabelled rows. Only our retinopathy experiments use their own network."""
