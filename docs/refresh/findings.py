"""The blocks of the page on findings."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, span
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


def _slides(findings: Results) -> pd.DataFrame:
    claims = findings.table("label_shift/claims")
    return claims.assign(part=claims["claim"].str.partition("-")[0])


def _slides_claims(findings: Results) -> pd.DataFrame:
    parts = _slides(findings).drop_duplicates("part")
    return pd.DataFrame(parts["part"] + ": " + parts["statement"] + ".")


def _slides_parts(findings: Results) -> pd.DataFrame:
    """A row for each headline cell: the main part with its interval, and the others' verdicts."""
    rows: dict[str, dict[str, str]] = {}
    ratio = partial(number, digits=2)
    for (dataset, shift), claims in _slides(findings).groupby(["dataset", "shift"], sort=False):
        data = f"{dataset}, as coded" if shift.endswith("-as-coded") else dataset
        if data in rows:
            data = f"{dataset}, {shift}"
        main = claims.iloc[0]
        rows[data] = {"Data": data} | dict(zip(claims["part"], claims["verdict"], strict=True))
        rows[data]["L1"] += f": {ratio(main['estimate'])} ({span(main, ratio)})"
    return pd.DataFrame(rows.values())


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
