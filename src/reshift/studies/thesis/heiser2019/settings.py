"""The config's section on the author's rows."""

from typing import Annotated

from pydantic import Field

from reshift.pipeline.schema import OrNull, Section, Text


class Heiser2019(Section):
    folder: OrNull[Text]
    address: Annotated[str, Field(pattern="^https?://")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
