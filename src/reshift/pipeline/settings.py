"""The schema of config.yaml. That file holds the defaults, except any that a study's own section gives.

A script asks for the sections that it needs, and gets them from its rule's `params`.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, create_model

from reshift.pipeline.folds.learners import LEARNERS
from reshift.pipeline.folds.settings import Corpus, Datasets, Files, OpenML
from reshift.pipeline.methods.plugins import Plugin, plugins_among
from reshift.pipeline.report.settings import Figures
from reshift.pipeline.schema import OrNull, OutputPath, Section, Some
from reshift.pipeline.study import OpenList, Study

# Each has a section of its name, and its rules in workflow/rules/source_<name>.smk.
SOURCES = ("corpus", "datasets", "files", "openml")


class Settings(Section):
    """The pipeline's own keys. `settings_of` adds those of the studies."""

    kinds: ClassVar[tuple[type[Study], ...]] = ()

    seed: Annotated[int, Field(ge=0)]
    source: str
    output: OrNull[OutputPath]
    studies: OrNull[Some[str]]
    corpus: Corpus
    datasets: Datasets
    openml: OpenML
    files: Files
    figures: Figures

    if TYPE_CHECKING:

        def __getattr__(self, section: str) -> Any: ...

    @property
    def listed(self) -> list[Study]:
        return [kind(self) for kind in self.kinds]

    @property
    def running(self) -> list[Study]:
        chosen = self.studies or [study.name for study in self.kinds if study.by_default]
        return [study for study in self.listed if study.name in chosen and not study.is_empty()]

    def runs(self, name: str) -> bool:
        return any(study.name == name for study in self.running)

    def open_lists(self) -> dict[str, OpenList]:
        """By config key."""
        of_studies = {key: each for study in self.listed for key, each in study.open_lists().items()}
        return {"corpus.learners": OpenList(self.corpus.learners, LEARNERS)} | of_studies

    def plugins(self) -> list[tuple[str, Plugin]]:
        return [(key, plugin) for key, each in self.open_lists().items() for plugin in plugins_among(each.entries)]

    def given_files(self) -> list[tuple[str, Path]]:
        """Those that the config names beside its plug-ins, each with its key."""
        files = [each for study in self.running for each in study.given_files()]
        if self.source == "openml" and self.openml.manifest:
            files.append(("openml.manifest", Path(self.openml.manifest).expanduser()))
        return files

    @property
    def section_of_tables(self) -> str | None:
        """The one whose `folder` holds the user's tables, if the source takes any."""
        if self.source == "corpus":
            return "datasets" if "own" in self.corpus.corpora else None
        return self.source if self.source in ("datasets", "files") else None

    @property
    def on_own_data_alone(self) -> bool:
        if self.source == "corpus":
            return self.corpus.corpora == ["own"] and not self.corpus.datasets
        return self.section_of_tables is not None


@cache
def settings_of(studies: tuple[type[Study], ...]) -> type[Settings]:
    left_out = Field({}, validate_default=True)
    sections: dict[str, Any] = {key: (kind, left_out) for study in studies for key, kind in study.sections.items()}
    schema = create_model("Settings", __base__=Settings, **sections)
    schema.kinds = studies
    return schema
