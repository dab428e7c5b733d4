"""The main findings for a newcomer: on the report's first screen, and in the README. All are by Brier score."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reshift.report import heiser2019
from reshift.report.effects import effect, reversal
from reshift.report.findings import Results
from reshift.report.formatting import percent, series
from reshift.report.sentences import tally
from reshift.studies.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED, VERDICTS

# By the part that tests each.
MAIN_FINDINGS = {
    "I-brier": "BGA helps in most cases, even if the shares it is given are 4 percentage points off",
    "F2": "If more than the shares changed, BGA beats PPA by far",
    "G": "After the largest such changes, BGA gains nearly 40%, even with shares 8 points off",
    "C-brier": "If only the shares changed, and are known exactly, BGA beats PPA",
    "E2-brier": "If only the shares changed, and are given 8 points off, BGA often does harm",
}
SAID = {HOLDS: "holds", FAILS: "does not hold", INCONCLUSIVE: "is inconclusive", NOT_TESTED: "is not tested"}


def _parts(findings: Results) -> dict[str, dict[str, Any]]:
    return {row["claim"]: row for row in findings.thesis_verdicts.to_dict("records")}


def _effect(claim: dict[str, Any]) -> str:
    return effect(claim, 0).replace("BGA-Brier", "BGA")


def _qualified(claim: dict[str, Any]) -> str:
    """The verdict, and what the other combinations of choices say against it."""
    verdict: str = claim["verdict"]
    for other, verb in ((FAILS, "fails"), (HOLDS, "holds")):
        most = claim[other] > sum(claim[each] for each in VERDICTS) / 2
        if other != verdict and (most or (claim[other] and verdict != INCONCLUSIVE)):
            return f"{verdict}, but {verb} under {'most' if most else 'some'} other readings"
    return verdict


def datasets(findings: Results) -> int:
    return int(findings.table("thesis/counts").query("unit == 'datasets' and outcome == 'kept'")["count"].max())


def main_findings(findings: Results) -> pd.DataFrame:
    parts, rows = _parts(findings), []
    for name, statement in MAIN_FINDINGS.items():
        row = {"The thesis says": statement, "We find": _effect(parts[name]), "Verdict": _qualified(parts[name])}
        if findings.shows("heiser2019"):
            theirs = heiser2019.claims_on(findings, "all")[name]
            row["On the author's own results"] = f"{theirs['verdict']}: {_effect(theirs)}"
        rows.append(row)
    return pd.DataFrame(rows)


def on_sound_rows(findings: Results) -> str:
    """How the main findings change on the author's rows, without the poor folds."""
    every, sound = (heiser2019.claims_on(findings, subset) for subset in ("all", "sound"))
    changed = [
        f"row {row} {SAID[sound[name]['verdict']]} ({_effect(sound[name])})"
        for row, name in enumerate(MAIN_FINDINGS, 1)
        if sound[name]["verdict"] != every[name]["verdict"]
    ]
    poor = 1 - sound["A"]["points"] / every["A"]["points"]
    return (
        f"Of those, {percent(poor, 0)} come from very poor predictions, often with labels under the wrong class. "
        f"Without them, {series(changed) if changed else 'these verdicts stay'}."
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
        yield (
            f"The main claim {SAID[main['verdict']]}: after the data change, the thesis's method BGA improves a "
            f"classifier's probabilities in {percent(main['estimate'], 0)} of cases{theirs}, "
            "given new class shares that are 4 percentage points off."
        )
    situations = {"F2": "if more than the shares changed", "C-brier": "if only they did and are known exactly"}
    leads = [
        f"by {percent(claim['baseline'] + claim['estimate'], 0)} against {percent(claim['baseline'], 0)} {situation}"
        for name, situation in situations.items()
        if (claim := parts[name])["verdict"] != NOT_TESTED
    ]
    if leads:
        yield f"Beside PPA, the textbook correction, BGA cuts the squared error {', and '.join(leads)}."
    fragile = sum(bool(reversal(claim)) for claim in parts.values())
    caveat = f"; other choices than ours can reverse {fragile}" if fragile else ""
    yield f"We test the whole thesis in parts: {tally(findings.thesis_verdicts).removesuffix('.')}{caveat}."
