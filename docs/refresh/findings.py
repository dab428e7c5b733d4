"""The blocks of the page on findings."""

from collections.abc import Callable

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.studies.label_shift import report as label_shift
from reshift.studies.thesis.heiser2019 import report as heiser2019
from reshift.studies.thesis.report import sentences, tables
from reshift.studies.thesis.robustness import report as robustness


def _kept(findings: Results) -> str:
    counts = findings.table("thesis/counts").query("experiment == 'brier' and outcome == 'kept'").set_index("unit")
    here, thesis = (
        "{sets:,} sets of {folds:,} folds and {datasets:,} datasets".format(**counts[column].astype(int))
        for column in ("count", "thesis")
    )
    return f"By Brier score we keep {here}; the thesis kept {thesis}. {sentences.too_poor(findings)}"


def _moved(findings: Results) -> pd.DataFrame:
    return pd.DataFrame([sentences.moved_by(findings, choice) for choice in ("shift_measure", "ppa")])


def _authors_rows(findings: Results) -> str:
    return (
        f"{heiser2019.sizes(findings)} The 2019 code differs from the thesis's description in five ways, each read in "
        f"it and counted in the rows:\n\n{markdown(pd.DataFrame(heiser2019.differences(findings)))}"
    )


def _robustness(findings: Results) -> pd.DataFrame:
    """At the usual tolerance, and with the better estimator. The report has the others."""
    wrong, estimated = (
        findings.table(f"robustness/{name}_summary") for name in ("wrong_estimates", "estimated_shares")
    )
    return pd.DataFrame(
        [
            *robustness.wrong_estimates(wrong.query("tolerance == 0.04")),
            *robustness.estimated_shares(estimated.query("estimator == 'EM + BCTS'")),
        ]
    )


BLOCKS: dict[str, Callable[[Results], pd.DataFrame | str]] = {
    "kept": _kept,
    "thesis_parts": tables.thesis_parts,
    "moved": _moved,
    "authors_rows": _authors_rows,
    "slides_claims": label_shift.statements,
    "slides_parts": label_shift.by_dataset,
    "robustness": _robustness,
}
