"""The config's section on the label-shift study."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from reshift.pipeline.schema import Address, Count, Distinct, Name, OneOrMore, OrNull, Section, Some, Text


class Network(Section):
    split: tuple[Count, Count, Count]
    hidden_units: Count
    epochs: Count


class Design(Section):
    sizes: Some[Annotated[int, Field(ge=10)]]
    shifts: dict[str, Distinct[Annotated[float, Field(gt=0)]]]
    headline: Some[str]

    @model_validator(mode="after")
    def _consistent(self) -> "Design":
        for kind in self.headline:
            if not self.shifts.get(kind):
                raise ValueError(f"the headline {kind!r} has no values under shifts")
        for kind, values in self.shifts.items():
            if not kind.startswith("dirichlet") and max(values, default=0) >= 1:
                raise ValueError(f"shifts.{kind} takes shares, below 1")
        return self


class Trials(Section):
    repeats: Annotated[int, Field(ge=1, le=100)]
    fits: Literal["authors", "converged"]
    calibrations: Some[str]
    estimators: Some[str]


class OwnLogits(Section):
    validation: OneOrMore[Text]
    test: OrNull[OneOrMore[Text]] = None
    label: Text = "label"

    @model_validator(mode="after")
    def _consistent(self) -> "OwnLogits":
        if self.test is not None and len(self.test) != len(self.validation):
            raise ValueError("give one test file for each validation file")
        return self


class LabelShift(Trials):
    datasets: Distinct[str]
    logits: dict[Name, OwnLogits]
    folder: OrNull[Text]
    address: Address
    networks_folder: OrNull[Text]
    networks_address: Address
    models: Annotated[int, Field(ge=1, le=10)]
    network: Network
    designs: dict[str, Design]
