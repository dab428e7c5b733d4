"""Named arrays in one .npz file, with a versioned JSON header and no pickles."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.storage.atomic import replacing
from reshift.storage.versions import check_stamp, stamp


def write_archive(path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, header=json.dumps(stamp(kind) | dict(header)), **arrays)


def read_archive(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Floats]]:
    try:
        with np.load(path) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").item())
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or is not a reshift {kind} file; delete it and run again") from None
    check_stamp(header, kind, path)
    return header, arrays
