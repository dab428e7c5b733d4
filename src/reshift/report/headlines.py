"""The thesis's main findings for a newcomer: on the report's first screen, and in the README."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reshift.report import heiser2019
from reshift.report.effects import effect, reversal
from reshift.report.findings import Results
from reshift.report.formatting import percent
from reshift.report.sentences import tally
from reshift.studies.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED

# By the part that tests each. All are by Brier score.
MAIN_FINDINGS = {
    "I-brier": "BGA helps in most cases, even when the class shares that it is given are 4 percentage points off",
    "F2": "When more than the shares changed, BGA beats PPA by far",
    "G": "After the largest such changes, BGA gains nearly 40%, even with shares 8 points off",
    "C-brier": "When only the shares changed, and they are known exactly, BGA beats PPA",
    "E2-brier": "When only the shares changed, and they are 8 points off, BGA often does harm",
}
SAID = {HOLDS: "holds", FAILS: "does not hold", INCONCLUSIVE: "is not settled", NOT_TESTED: "is not tested"}


def _parts(findings: Results) -> dict[str, dict[str, Any]]:
    return {row["claim"]: row for row in findings.thesis_verdicts.to_dict("records")}


def _effect(claim: dict[str, Any]) -> str:
    return effect(claim, 0).replace("BGA-Brier", "BGA")


def main_findings(findings: Results) -> pd.DataFrame:
    parts, rows = _parts(findings), []
    for name, statement in MAIN_FINDINGS.items():
        verdict = parts[name]["verdict"] + (
            ", but not under every reading of the thesis" if reversal(parts[name]) else ""
        )
        row = {"The thesis says": statement, "We find": _effect(parts[name]), "Verdict": verdict}
        if findings.shows("heiser2019"):
            theirs = heiser2019.claims_on(findings, "all")[name]
            row["On the author's own results"] = f"{theirs['verdict']}: {_effect(theirs)}"
        rows.append(row)
    return pd.DataFrame(rows)


def answer(findings: Results) -> Iterator[str]:
    """In three sentences: the abstract's claim, BGA against PPA, and the rest."""
    parts = _parts(findings)
    main, theirs = parts["I-brier"], ""
    if findings.shows("heiser2019"):
        theirs = (
            f" ({percent(heiser2019.claims_on(findings, 'all')['I-brier']['estimate'], 0)} in the author's own results)"
        )
    evidence = f": given class shares that are 4 percentage points off, {_effect(main)}{theirs}"
    yield (
        f"The thesis's main claim, that BGA makes a classifier's probabilities better after the data change, "
        f"{SAID[main['verdict']]}{'' if main['verdict'] == NOT_TESTED else evidence}."
    )
    leads = [
        f"{SAID[parts[name]['verdict']]} {when}"
        + ("" if parts[name]["verdict"] == NOT_TESTED else f" ({_effect(parts[name])})")
        for name, when in {"F2": "when more than the shares changed", "C-brier": "when only they did"}.items()
    ]
    yield f"Its claim to beat PPA, the textbook correction, {leads[0]}, and {leads[1]}."
    yield f"We test its claims in parts: {tally(findings.thesis_verdicts)}"
