"""What every fitted correction can do: correct rows, be saved, and serve in scikit-learn."""

import inspect
import os
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from reshift.api.exporting import Columns, Names, sql_of
from reshift.core.arrays import Floats, Integers
from reshift.core.correct.correction import Correction, Step
from reshift.core.correct.groups import CROSSED_COLUMNS, Unknown
from reshift.core.correct.projection import Projection
from reshift.core.errors import InputError, RowError, look_up, restating
from reshift.core.names import listed
from reshift.corrections.documents import correction_from, document_of, read_correction, write_correction
from reshift.corrections.former.pickles import arguments_in, document_in
from reshift.inputs.classes import Classes
from reshift.inputs.frames import is_pandas, numbers_and_names
from reshift.inputs.groups import named_columns, read_groups
from reshift.inputs.predictions import Predictions

# A prior may have thousands of groups.
_SHORT = reprlib.Repr()
_SHORT.maxother = _SHORT.maxstring = 100


def fitted_on(predictions: Predictions, *steps: Step, unknown: Unknown = "error") -> Correction:
    """The correction that reads later rows as these were read."""
    classes = predictions.classes
    headings = [each if isinstance(each, str) and each else None for each in predictions.headings or ()]
    columns = headings if any(headings) else None
    return Correction(steps, classes.saved, predictions.logits, classes.one_column, unknown=unknown, columns=columns)


def classes_of(correction: Correction) -> Classes:
    return Classes.fitted(correction.classes, correction.class_count, correction.one_column, correction.heading)


def read_later(correction: Correction, probs: Any) -> Predictions:
    return Predictions.later(probs, "probs", classes_of(correction), logits=correction.logits)


def columns_for(by: Any, names: list[str]) -> dict[str, Any]:
    """Those columns of `by` that one step needs, where the other step needs others."""
    given = {str(name): column for name, column in named_columns(by)}
    with restating(KeyError, before="by has no column ", after="; pass a frame or a dict with every step's groups"):
        return {
            name: given[name] if name in given else {part: given[part] for part in name.split(CROSSED_COLUMNS)}
            for name in names
        }


def corrected_by(correction: Correction, predictions: Predictions, by: Any) -> Floats:
    columns = list(dict.fromkeys(grouping.by for grouping in correction.groupings if grouping.by is not None))
    if by is None and columns:
        raise InputError(f"this correction was fitted by {listed(columns)}; pass each row's group as `by`")
    if by is not None and not columns:
        raise InputError("this correction was fitted without groups, so it takes no `by`")
    codes = []
    for step in correction.steps:
        known = {grouping.by: grouping.index for grouping in step.groupings if grouping.by is not None}
        found: dict[str | None, Integers] = {}
        if known:
            own = by if list(known) == columns else columns_for(by, list(known))
            places = read_groups(predictions, own, known, unseen_allowed=correction.unknown != "error")
            found = dict(zip(known, places, strict=True))
        codes.append([found.get(grouping.by) for grouping in step.groupings])
    with predictions.located():
        return correction.apply(predictions.values, codes)


def _one_row(correction: Correction, probs: Any) -> list[Any] | None:
    """A service adjusts one row at a time, and the general checks would take nine tenths of its time.

    None sends all that is not one faultless row or score, for an adjustment without groups, the long way.
    """
    step = correction.steps[0]
    if type(probs) is np.ndarray and probs.ndim in (1, 2) and len(probs) == 1:
        probs = probs.tolist()
    if type(probs) is not list or len(probs) != 1 or not isinstance(step, Projection) or step.is_grouped:
        return None
    is_score = type(probs[0]) is float
    row = [1 - probs[0], probs[0]] if is_score else probs[0]
    if type(row) is not list or len(row) != step.class_count or set(map(type, row)) != {float}:
        return None
    if not (min(row) >= 0 and abs(sum(row) - 1) < 1e-6):
        return None
    try:
        adjusted = step.rule.apply_row(row)
    except RowError:
        return None
    return [adjusted[1] if is_score else adjusted]


def _as_frame(library: str, filled: Any, class_names: list[str]) -> Any:
    """A frame of that library. Columns that have no names get those of their classes."""
    if library == "pandas" and is_pandas(filled, "DataFrame", "Series"):
        return sys.modules["pandas"].DataFrame(filled)
    import narwhals

    values, names = numbers_and_names(filled, "probs")
    values = values.reshape(len(values), -1)
    headings = list(map(str, names or class_names[-values.shape[1] :]))
    return narwhals.from_numpy(values, headings, backend=import_module(library)).to_native()


class Fitted(ABC):
    """A subclass is a dataclass of its arguments, and ends its `fit` with `_take`."""

    logits: bool
    unknown: Unknown = "error"
    _correction: Correction
    # scikit-learn's name for what `set_output` keeps.
    _sklearn_output_config: dict[str, str] | None = None

    @classmethod
    @abstractmethod
    def _of(cls, correction: Correction) -> Self:
        """With the arguments that would fit this correction. An InputError if it is of another kind."""

    def _take(self, correction: Correction) -> Self:
        """A subclass adds its own attributes."""
        self._correction = correction
        self.classes_, self.column_, self.groups_ = correction.classes, correction.column, correction.groups
        return self

    def _current(self, unknown: Unknown | None = None) -> Correction:
        """The correction, with the arguments that may be changed after a fit."""
        if not self.__sklearn_is_fitted__():
            raise InputError(f"this {type(self).__name__} is not fitted yet; call fit first")
        fitted = self._correction
        # After a calibrator, the rows come in the form that it was fitted on.
        logits = bool(self.logits) or (len(fitted.steps) > 1 and fitted.logits)
        return replace(fitted, logits=logits, unknown=self.unknown if unknown is None else unknown)

    def transform(self, probs: Any, *, by: Any = None, unknown: Unknown | None = None, as_frame: bool = False) -> Any:
        """Correct rows. Each row's result is independent of the others; pass one row as a 1×k table.

        After a fit by groups it needs `by`. `unknown` replaces the argument of that name for this call.
        """
        is_plain = by is None and self.__sklearn_is_fitted__() and not (self.logits or self._sklearn_output_config)
        if is_plain and (adjusted := _one_row(self._correction, probs)):
            return adjusted if isinstance(probs, list) else np.array(adjusted)
        correction = self._current(unknown)
        predictions = read_later(correction, probs)
        return self._returned(predictions, corrected_by(correction, predictions, by), as_frame)

    def _returned(self, predictions: Predictions, corrected: Floats, as_frame: bool = False) -> Any:
        """Corrected rows, in the container that the user expects."""
        library = (self._sklearn_output_config or {}).get("transform", "default")
        filled = predictions.container.filled_with(corrected, as_frame=as_frame or library != "default")
        return filled if library == "default" else _as_frame(library, filled, self._correction.class_names)

    def save(self, path: str | os.PathLike[str], *, column: str | None = None) -> None:
        """Write versioned JSON, which `reshift.load` and `reshift apply` read.

        `column` tells `reshift apply` which column of a table holds the second class's probability. The default
        is the column that it was fitted on, if the table has that.
        """
        correction = self._current()
        if column and correction.class_count > 2:
            raise InputError(f"`column` is for two classes, and this correction has {correction.class_count}; omit it")
        write_correction(Path(path), replace(correction, column=column, one_column=True) if column else correction)

    def to_sql(
        self,
        dialect: str,
        table: str,
        *,
        schema: Names | None = None,
        columns: Columns | None = None,
        by: str | Sequence[Names] | None = None,
        unknown: Unknown | None = None,
    ) -> str:
        """One SELECT that returns a table with `adjusted_<column>` added for each probability column.

        A row that `transform` would refuse gets NULL. The query fails if the table has an added column already.
        It needs the extra `reshift[sql]`.

        Args:
            dialect: "bigquery", "databricks", "duckdb", "postgres", "snowflake", "spark" or "sqlite".
            table: the name of a table or view. Like every name here, it is taken as it is and quoted.
            schema: the table's schema, or a list such as [catalog, schema].
            columns: the one probability column, a list of them, or a dict by class. The default is the columns
                that it was fitted on, or else the classes' names.
            by: the column of groups, or one for each grouping, if their names are not the fitted ones.
            unknown: replaces the argument of that name.
        """
        return sql_of(self._current(unknown), dialect, table, schema, columns, by)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save`, or from the command's `--save`."""
        correction = read_correction(Path(path))
        with restating(InputError, before=f"{path}: ", after="; reshift.load opens any correction"):
            return cls._of(correction)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            look_up(self.get_params(), name, "parameter")
            setattr(self, name, value)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """As in scikit-learn: "pandas" or "polars" makes every result a frame of that kind, and "default" undoes it."""
        if transform is not None:
            look_up(dict.fromkeys(("default", "pandas", "polars")), transform, "output")
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The columns keep their names. Without those, they are named after their classes."""
        correction = self._current()
        own = correction.class_names[1:] if correction.one_column else correction.class_names
        return np.array(own if input_features is None else input_features, object)

    def __sklearn_is_fitted__(self) -> bool:
        return "_correction" in vars(self)

    def __sklearn_clone__(self) -> Self:
        """scikit-learn's own way would forget what a calibrator has learnt."""
        twin = type(self)(**deepcopy(self.get_params()))
        twin._sklearn_output_config = self._sklearn_output_config
        return twin

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), transformer_tags=TransformerTags())

    def __getstate__(self) -> dict[str, Any]:
        """The fit is pickled as its saved document, so that no internal class is named."""
        state = vars(self).copy()
        correction = state.pop("_correction", None)
        return state | {"_document": correction and document_of(correction)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An argument that an earlier release lacked keeps the class's default.
        vars(self).update(arguments_in(state))
        if document := document_in(state):
            self._take(correction_from(document))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={_SHORT.repr(value)}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"
