"""The README's account of the two studies, for a reader who knows none of our terms."""

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent
from reshift.pipeline.verdicts import FAILS, HOLDS
from reshift.studies.thesis.filter_sweep import CAPS
from reshift.studies.thesis.report import headlines
from reshift.studies.thesis.report.sentences import amount
from reshift.studies.thesis.sources import THIS_RUN

EFFECTS = {
    "I-brier": "Cases improved, if the given shares are 4 points off",
    "F2": "Lead over PPA in points of error removed, if more than the shares changed",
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
**The main claim, that BGA helps in most cases, {headlines.SAID[main["verdict"]]} on {main["datasets"]} datasets with \
our own models.**{f" But {unless}." if unless else ""}
Of our {len(verdicts)} tests of the thesis, {verdicts.count(HOLDS)} hold, {verdicts.count(FAILS)} fail and the rest are
inconclusive; several depend on the data.

{markdown(table)}

Points are percentage points. Our three collections are R's datasets (mostly surveys), UCI's, and benchmarks like the
thesis's. The last column is Heiser's own later results, without very poor models, against a variant of PPA.

Like the thesis, we count only large changes under accurate models: {percent(headlines.share_kept(findings), 0)} of \
the test sets. In a sample of
them all, BGA improves {percent(headlines.improved_under(findings, floor=0), 0)} of cases if small changes count too, \
and {percent(headlines.improved_under(findings, cap=min(CAPS)), 0)} if only the most accurate models count.

**{headlines.RULE}.** It harms {percent(beyond["estimate"], 0)} of such cases, and {percent(within["estimate"])} of the
rest. We found this rule, and set the main test, after seeing results."""


def study_of_2020(findings: Results) -> str:
    claims = findings.table("label_shift/claims")
    verdicts = claims.loc[claims["claim"].str.startswith("L1-"), "verdict"].tolist()
    held, failed = verdicts.count(HOLDS), verdicts.count(FAILS)
    return f"""\
Alexandari, Kundaje and Shrikumar estimate the new shares from unlabelled rows. They claim that it is best to calibrate
the model on old labels, and then take the shares of greatest likelihood.
**That holds in {held} of our {len(verdicts)} experiments, and fails in {failed}.** Only the two on eye disease use \
their own network."""
