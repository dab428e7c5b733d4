"""The config's section on the natural study."""

from typing import Annotated

from pydantic import Field, model_validator

from reshift.pipeline.schema import Count, Distinct, Name, OrNull, Section, Share, Some, Text


class NaturalTable(Section):
    file: Text
    label: Text = "label"
    period: OrNull[Text] = None
    site: OrNull[Text] = None
    drop: Distinct[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _consistent(self) -> "NaturalTable":
        if (self.period is None) == (self.site is None):
            raise ValueError("name a column as either period or site")
        return self


class Natural(Section):
    tasks: OrNull[Distinct[str]]
    tables: dict[Name, NaturalTable]
    learners: Some[str]
    min_environment_rows: Count
    max_home_rows: Annotated[int, Field(ge=100)]
    min_class_rows: Count
    control_rates: Some[Share]
    labelled_rows: Some[Count]
    min_scored_rows: Count
    label_draws: Count
