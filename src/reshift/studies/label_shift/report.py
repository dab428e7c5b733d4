"""The 2020 study's verdicts on every dataset, side by side."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, percent, tally
from reshift.pipeline.verdicts import FAILS, HOLDS
from reshift.studies.label_shift.names import RIVAL_NAMES, cell_name, method_name


def held(findings: Results) -> Iterator[str]:
    claims = findings.table("label_shift/claims")
    main = claims.loc[claims["claim"].str.startswith("L1-"), "verdict"]
    failures = f", and fails in {(main == FAILS).sum()}" if (main == FAILS).any() else ""
    yield (
        "Alexandari et al. (2020) say that calibrated maximum likelihood estimates the shares best. That holds in "
        f"{(main == HOLDS).sum()} of {len(main)} experiment{'s' * (len(main) > 1)}{failures}. "
        f"Their whole study is tested in parts: {tally(claims)}"
    )


def against_the_authors_methods(findings: Results) -> str:
    """The tally without the rivals that we added."""
    rivals = RIVAL_NAMES["authors"]
    verdicts = findings.table("label_shift/claims")["by_rivals"].str.extract(rf"{rivals}: (?P<verdict>[^,]+),")
    return f"Against only the methods that the authors ran: {tally(verdicts)}"


def by_rivals(claim: Mapping[str, Any]) -> str:
    """For a claim of the 2020 study, if the choice of rivals moves its verdict."""
    others = claim["by_rivals"].replace(", -", ", −")
    return f"Verdict and effect against {others}." if claim["depends_on"] else ""


def sentences(summary: pd.DataFrame) -> Iterator[str]:
    """For one dataset."""
    winners = {}
    for (shift, parameter, size), cell in summary[summary["headline"]].groupby(["shift", "parameter", "n"], sort=False):
        best = cell.loc[cell["mse"].idxmin()]
        winners[shift] = f"{method_name(best['estimator'])} (calibration: {method_name(best['calibration'])})"
        sentence = f"At {cell_name(shift, parameter, size)}, the least median error is {number(best['mse'])}"
        healthy = f" The test samples are in fact {percent(best['first_class_share'], 0)} healthy."
        yield f"{sentence}, by {winners[shift]}.{healthy if shift.startswith('healthy') else ''}"
    for shift, winner in winners.items():
        if (coded := winners.get(f"{shift}-as-coded")) is not None:
            outcome = "The winner is the same either way." if coded == winner else "The winner changes between the two."
            yield f"The authors' code draws this shift differently from how they describe it. {outcome}"
    if failed := int(summary["failed"].sum()):
        yield (
            f"In {failed:,} of {summary['trials'].sum():,} cases a method could not be "
            "used; those rank last, and trials.parquet gives each reason."
        )
