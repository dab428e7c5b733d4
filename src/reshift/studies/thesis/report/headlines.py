"""The main findings for a newcomer: on the report's first screen, and in the README. All are by Brier score."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, series
from reshift.pipeline.report.tally import tally
from reshift.pipeline.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED, VERDICTS
from reshift.studies.natural.summary import select
from reshift.studies.thesis.claims import MODERATE_ERROR
from reshift.studies.thesis.heiser2019 import report as heiser2019
from reshift.studies.thesis.leaderboard import ALL
from reshift.studies.thesis.report.effects import effect, reversal
from reshift.studies.thesis.report.verdicts import main_verdicts

# By the part that tests each.
MAIN_FINDINGS = {
    "I-brier": "BGA helps in most cases, even if the shares it is given are 4 percentage points off",
    "F2": "If more than the shares changed, BGA beats PPA by far (over 5 points)",
    "G": "After the largest such changes, BGA gains nearly 40% (over 35%), even with shares 8 points off",
    "C-brier": "If only the shares changed, and are known exactly, BGA beats PPA",
    "E2-brier": "If only the shares changed, and are given 8 points off, BGA often does harm (in over 20% of cases)",
}
PLAIN_SHIFTS = {
    "prior": "only the shares changed",
    "covariate": "only the mix of inputs changed (covariate shift)",
    "concept": "only the meaning of the inputs changed (concept shift)",
}
SAID = {HOLDS: "holds", FAILS: "does not hold", INCONCLUSIVE: "is inconclusive", NOT_TESTED: "is not tested"}


def _parts(findings: Results) -> dict[str, dict[str, Any]]:
    return {row["claim"]: row for row in main_verdicts(findings).to_dict("records")}


def _effect(claim: dict[str, Any]) -> str:
    return effect(claim).replace("BGA-Brier", "BGA")


def _qualified(claim: dict[str, Any]) -> str:
    """The verdict, and if any combination of choices says otherwise, how many decide each way."""
    verdict: str = claim["verdict"]
    if not any(claim[other] for other in (HOLDS, FAILS) if other != verdict):
        return verdict
    readings = sum(claim[each] for each in VERDICTS)
    return f"{verdict} (of {readings} readings, {claim[HOLDS]} support it and {claim[FAILS]} refute it)"


def datasets(findings: Results) -> int:
    kept = findings.table("thesis/counts").query("experiment == 'brier' and unit == 'datasets' and outcome == 'kept'")
    return int(kept["count"].iloc[0])


def exception(findings: Results) -> str:
    """The kind of shift under which the main claim fails worst, or "" if BGA helps in most cases of each."""
    board = findings.table("thesis/leaderboard")
    rows = select(board, loss="brier", adjuster="bga-brier", error=f"{MODERATE_ERROR:g}")
    failing = rows[(rows["shifts"] != ALL) & (rows["harmed"] > 0.5)]
    if failing.empty:
        return ""
    worst = failing.loc[failing["harmed"].idxmax()]
    situation = PLAIN_SHIFTS.get(worst["shifts"], f"the shift is {worst['shifts']}")
    return f"where {situation}, it harms {percent(worst['harmed'], 0)} of cases"


def main_findings(findings: Results) -> pd.DataFrame:
    parts, rows = _parts(findings), []
    for number, (name, statement) in enumerate(MAIN_FINDINGS.items(), 1):
        part = parts[name]
        row = {"The thesis says": f"{number}. {statement}", "We find": _effect(part), "Verdict": _qualified(part)}
        if findings.shows("heiser2019"):
            theirs = heiser2019.claims_on(findings, "all")[name]
            row["On the author's own results"] = f"{theirs['verdict']}: {_effect(theirs)}"
        rows.append(row)
    return pd.DataFrame(rows)


def on_sound_rows(findings: Results) -> str:
    """How the main findings change on the author's rows, without the poor folds."""
    every, sound = (heiser2019.claims_on(findings, subset) for subset in ("all", "sound"))
    changed = [
        f"claim {number} {SAID[sound[name]['verdict']]} ({_effect(sound[name])})"
        for number, name in enumerate(MAIN_FINDINGS, 1)
        if sound[name]["verdict"] != every[name]["verdict"]
    ]
    poor = 1 - sound["A"]["points"] / every["A"]["points"]
    return (
        f"In {percent(poor, 0)} of the author's cases the predictions are very poor, often as labels stand under the "
        f"wrong class. Without those, {series(changed) if changed else 'these verdicts stay'}."
    )


def answer(findings: Results) -> Iterator[str]:
    """In three sentences: the abstract's claim, BGA against PPA, and the rest."""
    parts = _parts(findings)
    main = parts["I-brier"]
    if main["verdict"] == NOT_TESTED:
        yield "The main claim, that the thesis's method BGA helps in most cases, is not tested by this run."
    else:
        theirs = ""
        if findings.shows("heiser2019"):
            share = heiser2019.claims_on(findings, "all")["I-brier"]["estimate"]
            theirs = f" ({percent(share, 0)} in the author's own results)"
        but = f"; but {unless}" if (unless := exception(findings)) and main["verdict"] == HOLDS else ""
        yield (
            f"The main claim {SAID[main['verdict']]}: after the data change, the thesis's method BGA improves a "
            f"classifier's probabilities in {percent(main['estimate'], 0)} of cases{theirs}, "
            f"given new class shares that are 4 percentage points off{but}."
        )
    situations = {"F2": "more than the shares changed", "C-brier": "only the shares changed and are known exactly"}
    leads = [
        f"by {percent(claim['baseline'] + claim['estimate'])} (PPA: {percent(claim['baseline'])}) if {situation}"
        for name, situation in situations.items()
        if (claim := parts[name])["verdict"] != NOT_TESTED
    ]
    if leads:
        yield f"Beside PPA, the textbook correction, BGA cuts the squared error {', and '.join(leads)}."
    fragile = sum(bool(reversal(claim)) for claim in parts.values())
    caveat = f"; other choices than ours can reverse {fragile}" if fragile else ""
    yield f"We test the whole thesis in parts: {tally(main_verdicts(findings)).removesuffix('.')}{caveat}."
