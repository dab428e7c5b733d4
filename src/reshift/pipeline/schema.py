"""The types that the sections of config.yaml are made of."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from reshift.core.errors import InputError
from reshift.core.names import NameIndex

Item = TypeVar("Item")
# In a path, Snakemake reads {name} as a wildcard and <name> as a variable.
EXPANDED = re.compile(r"[{}]|<\w+>")


def _distinct(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise ValueError("a value appears twice")
    return items


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("give the lower limit first")
    return pair


def _no_wildcards(path: str) -> str:
    if EXPANDED.search(path):
        raise ValueError("Snakemake cannot write to a path with braces or angle brackets")
    return path


Distinct = Annotated[list[Item], AfterValidator(_distinct)]
Some = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
# Nested values given by --config arrive as text, null among them.
OrNull = Annotated[Item | None, BeforeValidator(lambda value: None if value in ("null", "None") else value)]
OneOrMore = Annotated[Some[Item], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Range = Annotated[tuple[Item, Item], AfterValidator(_ascending)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Size = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(min_length=1)]
Name = Annotated[str, Field(pattern=r"^[\w-]+$")]
Address = Annotated[str, Field(pattern=r"^https?://.*\{name\}")]
OutputPath = Annotated[Text, AfterValidator(_no_wildcards)]


class Section(BaseModel):
    # Built on first use, since a job needs few of the sections.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


def require_known(key: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"config key {key}: {name!r} is unknown; {NameIndex(known).advice(name)}")
