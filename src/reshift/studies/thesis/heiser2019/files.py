"""The files in which the thesis's author published result rows in 2019."""

from pathlib import Path

ARCHIVE = "code.zip"
TABLE = "final_results.csv"
MEMBER = f"code/make_comparative_plots/{TABLE}"


def local_copies(folder: str | None) -> list[Path]:
    """Where the table may be, in the order in which it is looked for."""
    names = ARCHIVE, TABLE, f"{TABLE}.gz", MEMBER
    return [] if folder is None else [Path(folder).expanduser() / name for name in names]
