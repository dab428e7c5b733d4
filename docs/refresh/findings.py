"""The blocks of the page on findings."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, span
from reshift.studies.label_shift import report as label_shift
from reshift.studies.thesis.heiser2019 import report as heiser2019
from reshift.studies.thesis.report import headlines, tables
from reshift.studies.thesis.report.sentences import amount, amounts, main_verdicts
from reshift.studies.thesis.robustness import report as robustness
from reshift.studies.thesis.sources import THIS_RUN


def _cell(claim: Mapping[str, Any]) -> str:
    """The effect, its interval and its datasets."""
    interval = amounts(claim).replace(" to ", ",").replace("%", "")
    return f"{amount(claim['estimate'], claim['claim'])} [{interval}]<br>n={claim['datasets']}"


def _main_effects(findings: Results) -> pd.DataFrame:
    sources = headlines.sources(findings)
    pooled = sources.pop(THIS_RUN)
    return pd.DataFrame(
        {"Part": f"{part}: {measure}", "Pooled": _cell(pooled[part])}
        | {"Over readings": amounts(pooled[part], ("least", "most"))}
        | {name: _cell(parts[part]) for name, parts in sources.items()}
        for part, (measure, _) in headlines.MAIN_EFFECTS.items()
    )


def _parts(findings: Results) -> pd.DataFrame:
    """A part that is judged by each loss has one line."""
    claims = main_verdicts(findings)
    names = claims["claim"].str.partition("-")[0]
    statements = claims["statement"].str.replace(r" \((Brier score|log loss)\)$", "", regex=True)
    return pd.DataFrame(
        f"{name}. {statement}: **{'; '.join(verdicts.unique())}**."
        for (name, statement), verdicts in claims["verdict"].groupby([names, statements])
    )


def _kept(findings: Results) -> str:
    counts = findings.table("thesis/counts").query("experiment == 'brier' and outcome == 'kept'").set_index("unit")
    here, thesis = (
        "{sets:,} sets of {folds:,} folds".format(**counts[column].astype(int)) for column in ("count", "thesis")
    )
    return f"{headlines.what_filters_keep(findings)} We keep {here}; the thesis kept {thesis}."


def _authors_rows(findings: Results) -> str:
    table = pd.DataFrame(
        {"Rows": title} | {part: amount(parts[part]["estimate"], part) for part in headlines.MAIN_EFFECTS}
        for title, parts in heiser2019.subsets(findings).items()
        if title != "Sound rows"  # They have a column among the main effects.
    )
    return f"{heiser2019.sizes(findings)}\n\n{markdown(table)}"


def _slides_claims(findings: Results) -> pd.DataFrame:
    statements = label_shift.statements(findings)
    return pd.DataFrame(statements["Part"] + ": " + statements["Claim"] + ".")


def _slides_parts(findings: Results) -> pd.DataFrame:
    """The main part with its interval, and the others' verdicts."""
    table, ratio = label_shift.by_dataset(findings), partial(number, digits=2)
    main = findings.table("label_shift/claims").query("claim.str.startswith('L1-')").to_dict("records")
    table = table.replace(r" \(.*\)$", "", regex=True)
    return table.assign(L1=[f"{row['verdict']}: {ratio(row['estimate'])} ({span(row, ratio)})" for row in main])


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
    "main_effects": _main_effects,
    "thesis_parts": _parts,
    "harm": tables.harm,
    "kept": _kept,
    "authors_rows": _authors_rows,
    "slides_claims": _slides_claims,
    "slides_parts": _slides_parts,
    "robustness": _robustness,
}
