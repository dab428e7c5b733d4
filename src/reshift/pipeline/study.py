"""What a study tells the pipeline about itself. reshift.studies.listing lists them all."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

    from reshift.pipeline.report.findings import Results
    from reshift.pipeline.settings import Settings


class OpenList(NamedTuple):
    """A list in the config whose entries may be a user's own functions."""

    entries: list[str]
    built_in: Collection[str]
    # Further names that no function may have.
    reserved: Collection[str] = ()


@dataclass(frozen=True)
class Chapter:
    """A study's part of the report."""

    title: str
    # It holds the template <name of the study>.html.
    folder: Path
    # What the templates may use.
    names: Mapping[str, Any]
    filters: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    # Templates for the page's two ends. The opening shows the study's `held` sentences, which it gets as `answer`.
    opening: str | None = None
    appendix: str | None = None
    # Further places for the page's menu: their titles, by anchor.
    links: Callable[[Results], Mapping[str, str]] = lambda results: {}
    # Sentences for the report's first screen and for the terminal, and the terms that they need.
    held: Callable[[Results], Iterable[str]] = lambda results: ()
    advice: Callable[[Results], Iterable[str]] = lambda results: ()
    terms: Mapping[str, str] = field(default_factory=dict)
    # Its rows of claims.csv.
    verdicts: Callable[[Results], pd.DataFrame] | None = None
    # The text of tables/<name>.tex, for each name that its rule file adds to LATEX.
    latex: Mapping[str, Callable[[Results], str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    """A study under one config. A subclass overrides what it needs."""

    name: ClassVar[str]
    # The keys that it adds to the config, with their types. Fields with defaults need no entry in config.yaml.
    sections: ClassVar[Mapping[str, Any]]
    # In workflow/rules, after the file of its own name.
    further_rule_files: ClassVar[tuple[str, ...]] = ()
    # Whether the report shows it when the config names no studies.
    by_default: ClassVar[bool] = True
    settings: Settings

    @staticmethod
    def chapter() -> Chapter:
        """Import its modules inside, since every start of Snakemake reads the list of studies."""
        raise NotImplementedError

    def completed(self) -> dict[str, Any]:
        """The sections to which it adds what the config only implies."""
        return {}

    def check(self) -> None:
        """Refuse what the sections' types cannot."""

    def try_own_code(self) -> None:
        """Before the first job: refuse a user's function that does not fit."""

    def is_empty(self) -> bool:
        """With nothing to run on, it is switched off."""
        return False

    def open_lists(self) -> dict[str, OpenList]:
        """By config key."""
        return {}

    def given_files(self) -> list[tuple[str, Path]]:
        """The user's tables that it reads, each with the config key that leads to it."""
        return []

    def recorded(self, values: dict[str, Any]) -> dict[str, Any]:
        """The config's values without those that have no part in its results."""
        return values
