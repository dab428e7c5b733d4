"""Reading published predictions: the authors' gzipped rows of numbers, and Luciana Ferrer's networks."""

import gzip
import hashlib
import warnings
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault, Reply
from reshift.pipeline.fetching.fingerprints import require_published
from reshift.pipeline.fetching.pinned import check_pinned, download, download_pinned, without_advice
from reshift.pipeline.stored.lists import read_list
from reshift.studies.label_shift.data.published_files import NETWORKS, PUBLISHED, RETINOPATHY
from reshift.studies.label_shift.data.stored import Pools

KEY, NETWORKS_KEY = "label_shift.folder", "label_shift.networks_folder"
GZIP_START = b"\x1f\x8b"


def read_networks(name: str, folder: Path, models: int, address: str | None) -> Pools:
    """From expected_cost (MIT licence), with no test pool. With an address, files are downloaded first."""
    logits = []
    for network, checksums in list(NETWORKS[name].items())[:models]:
        for file, checksum in checksums.items():
            path = folder / network / file
            if address is None:
                check_pinned(path, checksum, NETWORKS_KEY)
            else:
                download_pinned(address.replace("{name}", f"{network}/{file}"), path, checksum, NETWORKS_KEY)
        scores, labels = (np.load(folder / network / file) for file in ("scores.npy", "targets.npy"))
        # Each network has the images in another order. Sorted by label, they share one column of labels.
        logits.append(scores[labels.argsort(kind="stable")])
    return Pools(np.array(logits, float), np.sort(labels))


def read_published(
    name: str, folder: Path, models: int, address: str | None, *, timeout: float = 120, tries: int = 3
) -> Pools:
    """With an address, missing files are downloaded into the folder first."""
    files = PUBLISHED[name]
    paths = [folder / file for file in files.names(models)]
    for path in paths:
        if not path.exists():
            if address is None:
                raise InputError(f"{path} is missing; check the key {KEY}")
            source = address.replace("{record}", str(files.record)).replace("{name}", path.name)
            download(source, path, partial(_inspect, skip_name=files.labels is None), KEY, timeout, tries)

    if files.labels is None:
        (path,) = paths
        numbers = _numbers(path, skip_name=True)
        checked = _checked([numbers[:, 1:]], numbers[:, :1], path)
        require_published(path, len(numbers), numbers, RETINOPATHY, KEY)
        return Pools(*checked)
    pools = []
    for labels, *logits in (paths[: 1 + models], paths[1 + models :]):
        pools += _checked([_numbers(path) for path in logits], _numbers(labels), labels)
    _require_checksums(name, paths)
    return Pools(*pools)


def _require_checksums(name: str, paths: list[Path]) -> None:
    """The authors print the MD5 of their unpacked MNIST and CIFAR10 files."""
    rows = read_list(Path(__file__).with_name("md5.csv"))
    printed = {row["unpacked_file"]: row["md5"] for row in rows if row["dataset"] == name}
    for path in paths if printed else []:
        if hashlib.md5(gzip.decompress(path.read_bytes()), usedforsecurity=False).hexdigest() != printed[path.stem]:
            raise _unusable(path, f"unpacked, it does not have the authors' MD5, {printed[path.stem]}")


def _inspect(reply: Reply, *, skip_name: bool) -> None:
    if not reply.start().startswith(GZIP_START):
        raise reply.unexpected()
    try:
        _parsed(reply.body, skip_name)
    except ValueError as error:
        raise PassingFault(f"the file is damaged ({error})") from None


def _parsed(path: Path, skip_name: bool) -> Floats:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as lines, warnings.catch_warnings(action="error"):
            rows = (line.partition("\t")[2].replace(",", "\t") for line in lines) if skip_name else lines
            numbers = np.loadtxt(rows, ndmin=2)
    except UserWarning:
        raise ValueError("it holds no numbers") from None
    except (ValueError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(without_advice(error)) from None
    if not np.isfinite(numbers).all():
        raise ValueError(f"row {np.isfinite(numbers).all(1).argmin() + 1} holds a value that is not finite")
    return numbers


def _numbers(path: Path, *, skip_name: bool = False) -> Floats:
    try:
        return _parsed(path, skip_name)
    except ValueError as error:
        raise _unusable(path, f"it is not in the authors' format: {error}") from None


def _checked(logits: list[Floats], labels: Floats, path: Path) -> list[Floats]:
    """Labels are whole numbers in one column, or one-hot."""
    classes = logits[0].shape[1]
    columns = labels.argmax(1) if labels.shape[1] > 1 else labels[:, 0]
    if {each.shape for each in logits} != {(len(labels), classes)} or not np.isin(columns, range(classes)).all():
        raise _unusable(path, "its labels do not fit the rows and classes of the logits")
    if np.mean(logits[0].argmax(1) == columns) < 1.5 / classes:
        raise _unusable(path, "the logits predict these labels no better than chance, as another dataset's would")
    return [np.array(logits), columns.astype(int)]


def _unusable(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: {cause}; name a sound copy's folder in {KEY}")
