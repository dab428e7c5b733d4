"""The config's section on figures."""

from typing import Annotated

from pydantic import Field

from reshift.pipeline.schema import Distinct, OrNull, Section, Text


class Style(Section):
    width: OrNull[Annotated[float, Field(ge=2.5, le=30)]]
    font: Text
    font_size: Annotated[float, Field(ge=4, le=30)]
    dpi: Annotated[int, Field(ge=30, le=1200)]


class Figures(Style):
    pairs: Distinct[tuple[str, str]]
