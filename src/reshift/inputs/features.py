"""Users' features as the diagnosis takes them. Named columns are matched by name."""

from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reshift.core.arrays import Floats, Integers
from reshift.core.diagnose.features import MAX_CATEGORIES, Feature
from reshift.core.errors import InputError
from reshift.core.names import MISSING, NUMBER, NameIndex, listed
from reshift.inputs.frames import as_arrow, columns_of, distinct, is_pandas

MAX_FEATURES = 5_000
MAX_SPARSE_CELLS = 200_000_000
# "None" is left out, as it is often a real category.
GAPS = [marker for marker in MISSING if marker != "none"]
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), 1.0) | dict.fromkeys(("false", "f", "no", "n", "0"), 0.0)
# Such as 40,123 or $5 or 12%.
DRESSED_NUMBER = r"^[-+(]?[$€£]?\s?-?\d+([,.'\pZ]\d{2,3})*([.,]\d+)?\pZ?[-%$€£)]?$"
# A date, and its time without the zeros that some formats add.
MOMENT = r"^(\d{4}-\d\d-\d\d)(?:[ T]00:00:00|[ T](\d\d:\d\d:\d\d))?(?:\.0+)?(?:Z|\+00:?00)?$"
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
# Numbers as a NumPy array, which needs no copy, and anything else as Arrow cells.
Column = Any


def paired_features(valid: Any, target: Any, valid_rows: int, target_rows: int) -> list[Feature]:
    if valid is None or target is None:
        raise InputError("valid_features and target_features must be given together")
    before, before_named = _columns(valid, valid_rows, "valid_features")
    after, after_named = _columns(target, target_rows, "target_features")
    if before_named and after_named:
        after = _matched(after, list(before))
    elif len(before) != len(after):
        raise InputError(f"valid_features has {len(before)} columns, and target_features has {len(after)}")
    names = before if before_named else after
    return [_feature(*column) for column in zip(names, before.values(), after.values(), strict=True)]


def _matched(columns: dict[str, Column], names: list[str]) -> dict[str, Column]:
    own, index = list(columns), NameIndex(columns)
    found = {name: index.matches(name) for name in names}
    namesakes = {name: own[places[0]] for name, places in found.items() if len(places) == 1}
    unmatched = sorted(set(names) - set(namesakes)) + sorted(set(own) - set(namesakes.values()))
    if unmatched:
        raise InputError(f"valid_features and target_features need the same columns; only one has {listed(unmatched)}")
    return {name: columns[namesakes[name]] for name in names}


def _columns(data: Any, rows: int, what: str) -> tuple[dict[str, Column], bool]:
    """With each embedding spread over several; and whether they came with names."""
    given = named = columns_of(data)
    if given is None:
        given = [(f"column {place}", column) for place, column in enumerate(_unnamed(data, what))]
    parts = [part for name, column in given for part in _parts(str(name), column, what)]
    if not 0 < len(parts) <= MAX_FEATURES:
        raise InputError(f"{what} has {len(parts):,} columns; it needs from 1 to {MAX_FEATURES:,}")
    distinct([name for name, _ in parts], f"{what} columns")
    for _, column in parts:
        if len(column) != rows:
            raise InputError(f"{what} has {len(column):,} rows, and its predictions have {rows:,}")
    return dict(parts), named is not None


def _unnamed(data: Any, what: str) -> list[Any]:
    if hasattr(data, "toarray"):
        if data.shape[0] * data.shape[-1] > MAX_SPARSE_CELLS:
            raise InputError(f"{what} is a sparse matrix of over {MAX_SPARSE_CELLS:,} cells; reduce it, as by an SVD")
        data = data.toarray()
    # A column of pandas, polars or pyarrow keeps its type.
    elif hasattr(data, "to_numpy"):
        return [data]
    table = np.asarray(data, object if isinstance(data, list | tuple) else None)
    if table.ndim not in (1, 2):
        raise InputError(f"{what} must be a table with one row for each prediction; its shape is {table.shape}")
    return [table] if table.ndim == 1 else list(table.T)


def _parts(name: str, column: Any, what: str) -> list[tuple[str, Column]]:
    if np.isscalar(column) or not hasattr(column, "__len__"):
        raise InputError(f"{what}: {name!r} must have one value for each row")
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "iuf":
        if column.ndim == 1:
            return [(name, np.asarray(column))]
        column = list(np.asarray(column))
    # The categories of pandas may be any objects, such as the intervals of `cut`.
    if is_pandas(column, "Series") and hasattr(column, "cat") and column.cat.categories.dtype.kind == "O":
        column = column.cat.rename_categories(str)
    cells = as_arrow(column)
    if not pa.types.is_nested(cells.type):
        return [(name, _numbers(cells) if any(is_kind(cells.type) for is_kind in _NUMERIC) else cells)]
    try:
        (width,) = pc.unique(pc.list_value_length(cells).drop_null()).to_pylist()
        vectors = np.full((len(cells), width), np.nan)
        vectors[np.asarray(cells.is_valid())] = _numbers(pc.list_flatten(cells)).reshape(-1, width)
    except (pa.ArrowException, ValueError):
        raise InputError(f"{what}: {name!r} must hold numbers, text, or lists of numbers of one length") from None
    return [(f"{name}[{place}]", vectors[:, place]) for place in range(width)]


def _numbers(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _feature(name: str, valid: Column, target: Column) -> Feature:
    """Text gives categories, unless it is all booleans, or is numbers and neither column was declared categorical."""
    are_numbers = [isinstance(each, np.ndarray) for each in (valid, target)]
    if all(are_numbers):
        return Feature(name, valid, target)
    sides = [as_arrow(valid), as_arrow(target)]
    try:
        values, codes = _encoded(pa.concat_arrays([each.cast(pa.string()) for each in sides]))
    except pa.ArrowException:
        raise InputError(f"the feature {name!r} must hold numbers or text") from None
    by_side = np.split(codes, [len(valid)])
    numbers = _as_booleans(values, by_side)
    if numbers is None and not any(pa.types.is_dictionary(each.type) for each in sides):
        numbers = _as_numbers(name, values, any(are_numbers))
    if numbers is None:
        _refuse_disjoint(name, values, by_side)
        return Feature(name, by_side[0], by_side[1], values.to_pylist())
    with_gap = np.append(numbers, np.nan)
    return Feature(name, with_gap[by_side[0]], with_gap[by_side[1]])


def _refuse_disjoint(name: str, values: pa.Array, by_side: list[Integers]) -> None:
    if len(values) > 2 * MAX_CATEGORIES:
        return
    before, after = (set(np.unique(codes).tolist()) - {-1} for codes in by_side)
    if before and after and not before & after:
        old, new = (values[min(codes)].as_py() for codes in (before, after))
        raise InputError(
            f"the feature {name!r} has no value in common between the samples ({old!r:.40} against {new!r:.40}); "
            "spell its values alike, or if they are truly new, leave it out"
        )


def _encoded(text: pa.Array) -> tuple[pa.Array, Integers]:
    """The sorted values, each in one spelling, and each row's place among them: −1 for a gap."""
    encoded = text.dictionary_encode()
    spelt = pc.replace_substring(pc.utf8_trim_whitespace(encoded.dictionary), "−", "-")
    spelt = pa.array([normalize("NFC", each) for each in spelt.to_pylist()], pa.string())
    spelt = pc.utf8_rtrim_whitespace(pc.replace_substring_regex(spelt, MOMENT, r"\1 \2"))
    # A gap turns whole numbers into 1.0 and 2.0 in many tools.
    spelt = pc.replace_substring_regex(spelt, r"^(-?\d+)\.0+$", r"\1")
    values = pc.unique(spelt.filter(pc.invert(pc.is_in(pc.utf8_lower(spelt), pa.array(GAPS))))).sort()
    return values, pc.index_in(spelt, values).take(encoded.indices).fill_null(-1).to_numpy()


def _as_booleans(values: pa.Array, by_side: list[Integers]) -> Floats | None:
    if not pc.all(pc.is_in(pc.utf8_lower(values), pa.array([*TRUTHS, "none"]))).as_py():
        return None
    words = [word.lower() for word in values.to_pylist()]
    for codes in by_side:
        used = {words[code] for code in np.unique(codes[codes >= 0])} - {"none"}
        # Beside N in one table, F is something else than false.
        if len({TRUTHS[word] for word in used}) < len(used):
            return None
    return np.array([TRUTHS.get(word, np.nan) for word in words])


def _as_numbers(name: str, values: pa.Array, beside_numbers: bool) -> Floats | None:
    plain, dressed = (np.asarray(pc.match_substring_regex(values, form)) for form in (NUMBER, DRESSED_NUMBER))
    endless = np.asarray(pc.match_substring_regex(values, r"^(none|[+-]?inf(inity)?)$", ignore_case=True))
    strays = ~plain & ~endless
    if plain.any() and not strays.any():
        return _numbers(pc.if_else(plain, values, None))
    # As categories, so many numbers would each be too rare to test.
    many = (plain | dressed).sum() > max(MAX_CATEGORIES, 0.9 * len(values))
    if (strays & dressed).any() and (many or beside_numbers):
        example = values.filter(strays & dressed)[0].as_py()
        raise InputError(
            f"the feature {name!r} holds numbers such as {example!r:.60}; "
            "write them with no unit or mark for thousands, and with a point for decimals"
        )
    if many:
        stray = values.filter(strays)[0].as_py()
        raise InputError(f"the feature {name!r} holds numbers, but also {stray!r:.60}; correct it or blank it")
    return None
