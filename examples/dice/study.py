"""A study at its smallest.

Copy this folder to src/reshift/studies, move dice.smk to workflow/rules, and add DiceStudy to studies/listing.py.
Then: reshift run --config 'studies=[dice]'. Under --quick the report shows only the thesis's chapter.
"""

from pathlib import Path
from typing import ClassVar

from reshift.pipeline.schema import Count, Section
from reshift.pipeline.study import Chapter, Study


class Dice(Section):
    sides: Count = 6
    throws: Count = 2


class DiceStudy(Study):
    name = "dice"
    sections: ClassVar = {name: Dice}

    @staticmethod
    def chapter() -> Chapter:
        return Chapter(title="Dice", folder=Path(__file__).parent, names={})
