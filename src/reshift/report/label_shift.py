"""The 2020 study's verdicts on every dataset, side by side."""

import pandas as pd

from reshift.report.findings import Results
from reshift.report.formatting import number
from reshift.report.sentences import tally
from reshift.studies.verdicts import CHOICES


def _claims(findings: Results) -> pd.DataFrame:
    claims = findings.table("label_shift/claims")
    return claims.assign(part=claims["claim"].str.partition("-")[0])


def statements(findings: Results) -> pd.DataFrame:
    parts = _claims(findings).drop_duplicates("part")
    return pd.DataFrame({"Part": parts["part"], "Claim": parts["statement"], "Test": parts["test"]})


def against_the_authors_methods(findings: Results) -> str:
    """The tally without the rivals that we added."""
    rivals = CHOICES["rivals"].values["authors"]
    verdicts = findings.table("label_shift/claims")["by_rivals"].str.extract(rf"{rivals}: (?P<verdict>[^,]+),")
    return f"Against only the methods that the authors ran: {tally(verdicts)}"


def by_dataset(findings: Results) -> pd.DataFrame:
    """A row for each headline cell and a column for each part, with its verdict and its effect."""
    rows: list[dict[str, str]] = []
    for (dataset, shift), claims in _claims(findings).groupby(["dataset", "shift"], sort=False):
        data = f"{dataset}, as coded" if shift.endswith("-as-coded") else dataset
        if any(row["Data"] == data for row in rows):
            data = f"{dataset}, {shift}"
        cells = {claim.part: f"{claim.verdict} ({number(claim.estimate, 2)})" for claim in claims.itertuples()}
        rows.append({"Data": data} | cells)
    return pd.DataFrame(rows)
