"""The config's section on the author's rows."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from reshift.pipeline.schema import OrNull, Section, Text

ARCHIVE, TABLE = "code.zip", "final_results.csv"
MEMBER = f"code/make_comparative_plots/{TABLE}"


class Heiser2019(Section):
    folder: OrNull[Text]
    address: Annotated[str, Field(pattern="^https?://")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    def local_copies(self) -> list[Path]:
        """Where the table may be, in the order in which it is looked for."""
        names = ARCHIVE, TABLE, f"{TABLE}.gz", MEMBER
        return [] if self.folder is None else [Path(self.folder).expanduser() / name for name in names]
