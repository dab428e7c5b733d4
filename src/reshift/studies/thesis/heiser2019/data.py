"""The result rows of Heiser, Allikivi and Kull (2019). They have no licence, so they are fetched and never shipped."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.pipeline.fetching.fingerprints import Fingerprint, require_published
from reshift.pipeline.fetching.pinned import download_pinned, without_advice
from reshift.studies.thesis.heiser2019.settings import ARCHIVE, MEMBER, TABLE, Heiser2019
from reshift.tables.table import Table
from reshift.tables.user_files import parse_table, read_table

KEY = "heiser2019.folder"
PUBLISHED = Fingerprint(17_527, "019c2a600b85668a7f9aa45277d9c3a99e67db11bbebf456e635ce34dadff81c")
# Ten times the published table.
MOST_BYTES = 100_000_000
# Our names for the author's columns.
RATES = {
    "covariate": "under_sampled_covariate_amount",
    "prior": "under_sampled_class_amount",
    "concept": "flip_class_amount",
}
SHARES = {
    "old_shares": "preshift_pi",
    "new_shares": "postshift_pi",
    "given_shares": "estimated_pi",
    "mean_prediction": "postshift_unadj_expected_prediction",
    "mean_after_ppa": "postshift_PPS_adj_expected_prediction",
}
NUMBERS = {
    "error": "error_amount",
    "old_n": "preshift_num_of_instances",
    "n": "postshift_num_of_instances",
    "unshifted_brier": "preshift_BS",
} | {
    f"{loss}_{ours}": f"postshift_{theirs}_{short}"
    for loss, short in {"brier": "BS", "log_loss": "LL"}.items()
    for ours, theirs in {"before": "unadj", "bga-brier": "add_adj", "bga-log": "mul_adj", "ppa-mean": "pps_adj"}.items()
}
# What tells one row from another.
IDENTITY = ["run", "fold", "shifts", "error"]


def obtain_rows(settings: Heiser2019, downloads: Path) -> pd.DataFrame:
    if settings.folder is None:
        download_pinned(settings.address, downloads / ARCHIVE, settings.sha256, KEY)
        return read_rows(downloads / ARCHIVE)
    for path in settings.local_copies():
        if path.is_file():
            return read_rows(path)
    raise InputError(f"config key {KEY}: {settings.folder} holds no {ARCHIVE}, {TABLE} or {TABLE}.gz")


def read_rows(path: Path) -> pd.DataFrame:
    """One row for each of the author's, from the zip or its table. Shares are arrays."""
    try:
        rows = _renamed(_table(path))
    except (InputError, ValueError, EOFError, OSError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or is not the author's table: {without_advice(error)}. "
            f"Give the folder of a whole copy in the config key {KEY}"
        ) from None
    require_published(path, len(rows), _all_numbers(rows), PUBLISHED, KEY)
    return rows


def _all_numbers(rows: pd.DataFrame) -> Floats:
    ordered = rows.sort_values(IDENTITY)
    scalars = ordered[["task", "run", "fold", "rate", *NUMBERS]].to_numpy(float)
    return np.concatenate([scalars.ravel(), *ordered[list(SHARES)].to_numpy().ravel()])


def _table(path: Path) -> Table:
    if path.suffix != ".zip":
        return read_table(path)
    with ZipFile(path) as archive:
        if MEMBER not in archive.namelist():
            raise ValueError(f"it holds no {MEMBER}")
        if archive.getinfo(MEMBER).file_size > MOST_BYTES:
            raise ValueError(f"its table has over {MOST_BYTES:,} bytes")
        return parse_table(archive.read(MEMBER), TABLE)


def _renamed(table: Table) -> pd.DataFrame:
    def text(name: str) -> pd.Series:
        return table.text(table.require(name, KEY)).to_pandas().fillna("")

    columns = {ours: table.require(theirs, KEY) for ours, theirs in (NUMBERS | RATES).items()}
    numbers = pd.DataFrame({ours: table.numbers(column) for ours, column in columns.items()})
    names = text("name").str.extract(r"(?P<task>\d+)_(?P<run>\d+)_(?P<fold>\d+)\s*$")
    shares = pd.DataFrame({ours: text(theirs).map(_as_array) for ours, theirs in SHARES.items()})
    rates = numbers[list(RATES)]
    shifts = ["+".join(rates.columns[applied]) for applied in rates.to_numpy() > 0]
    return pd.concat([names, numbers[list(NUMBERS)], shares], axis=1).assign(shifts=shifts, rate=rates.max(axis=1))


def _as_array(printed: str) -> np.ndarray:
    return np.array(printed.strip().strip("[]").split(), float)
