"""The thesis's main findings in plain words, for the report's first screen and the README."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from reshift.report.findings import Findings
from reshift.report.formatting import depends_on
from reshift.studies.verdicts import FAILS, HOLDS, VERDICTS

# Each with the parts that test it. Of two parts, the first is by Brier score and the second by log loss.
MAIN_FINDINGS = {
    "By Brier score, BGA-Brier beats BGA-log": ["A"],
    "By log loss, BGA-log beats BGA-Brier": ["B1"],
    "If more than the shares changed, BGA beats PPA by far in Brier score": ["F2"],
    "If more than the shares changed, BGA is mostly better than PPA in log loss": ["H1"],
    "After the largest such shifts, BGA cuts Brier score by nearly 40%, even with wrong shares": ["G"],
    "If only the shares changed and they are known exactly, BGA beats PPA": ["C-brier", "C-log"],
    "If they are 8 points off, PPA still does well": ["E1-brier", "E1-log"],
    "If they are 8 points off, BGA often does harm": ["E2-brier", "E2-log"],
}


def main_findings(findings: Findings) -> pd.DataFrame:
    verdicts, rows = findings.thesis_verdicts.set_index("claim"), []
    for statement, names in MAIN_FINDINGS.items():
        parts = verdicts.loc[names].to_dict("records")
        choices = dict.fromkeys(choice for part in parts for choice in part["depends_on"].split(", "))
        rows.append(
            {
                "The thesis says": statement,
                "Here": _by_loss(parts, lambda part: part["verdict"]),
                "Under all our choices": _by_loss(parts, _how_often),
                "Changes with": depends_on({"depends_on": ", ".join(choices)}) or "none",
            }
        )
    return pd.DataFrame(rows)


def _by_loss(parts: list[dict[str, Any]], say: Callable[[dict[str, Any]], str]) -> str:
    first, last = say(parts[0]), say(parts[-1])
    return first if first == last else f"Brier score: {first}; log loss: {last}"


def _how_often(part: dict[str, Any]) -> str:
    combinations = sum(part[verdict] for verdict in VERDICTS)

    def in_share(verb: str, count: int) -> str:
        if count in (0, combinations):
            return f"{'always' if count else 'never'} {verb}"
        return f"{verb} in {count / combinations:.0%}"

    held, failed = in_share("holds", part[HOLDS]), in_share("fails", part[FAILS])
    return held if part[HOLDS] == combinations else f"{held}, {failed}"
