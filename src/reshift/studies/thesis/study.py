"""The thesis's experiment, as the pipeline sees it."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from reshift.core.adjust.adjusters import METHODS
from reshift.core.errors import InputError
from reshift.pipeline.methods.entries import check_adjusters, entries_of
from reshift.pipeline.methods.plugins import Plugin, key_of
from reshift.pipeline.schema import require_known
from reshift.pipeline.settings import Settings
from reshift.pipeline.study import Chapter, OpenList, Study
from reshift.pipeline.units import corpus_units, own_tables
from reshift.studies.thesis.columns import LOSS_NAMES, RESERVED, THESIS_ADJUSTERS
from reshift.studies.thesis.comparisons import key_in_pair, pair_comparisons
from reshift.studies.thesis.settings import Analysis, Claims, Filters, Preparation, Scores, Shifts
from reshift.studies.thesis.shifts import SHIFTS


class ThesisStudy(Study):
    name = "thesis"
    sections: ClassVar = {
        "predictions": Preparation,
        "shifts": Shifts,
        "filters": Filters,
        "scores": Scores,
        "analysis": Analysis,
        "claims": Claims,
    }
    further_rule_files = ("thesis_figures", "leaderboard", "thesis_targets")

    @staticmethod
    def chapter() -> Chapter:
        from reshift.studies.thesis.report import captions, headlines, latex, leaderboard, sentences, tables

        modules = {"captions": captions, "headlines": headlines, "leaderboard": leaderboard, "tables": tables}
        filters = sentences.amount, sentences.amounts, sentences.effect, sentences.reading_name, sentences.reversal
        return Chapter(
            title="The thesis",
            folder=Path(__file__).with_name("report"),
            names=modules | {"say": sentences, "loss_names": LOSS_NAMES},
            filters={each.__name__: each for each in filters},
            opening="opening.html",
            appendix="theory.html",
            links=lambda results: (
                {"leaderboard": "Leaderboard"} | ({"theory": "Theory"} if results.has("thesis/errata") else {})
            ),
            held=headlines.answer,
            advice=leaderboard.advice,
            verdicts=sentences.main_verdicts,
            latex={name: partial(latex.typeset, name) for name in latex.TABLES},
        )

    def completed(self) -> dict[str, Any]:
        """The thesis's adjusters always run, and a user's shift that only a combination names comes last."""
        scores, shifts = self.settings.scores, self.settings.shifts
        adjusters = [*THESIS_ADJUSTERS, *(each for each in scores.adjusters if not _is_of_the_thesis(each))]
        parts = [[part.strip() for part in combination.split("+")] for combination in shifts.combinations]
        own = [part for each in parts for part in each if Plugin.named_by(part)]
        order = list(dict.fromkeys([*shifts.order, *own]))
        combinations = ["+".join(map(key_of, each)) for each in parts]
        return {
            "scores": scores.model_copy(update={"adjusters": adjusters}),
            "shifts": shifts.model_copy(update={"order": order, "combinations": combinations}),
        }

    def open_lists(self) -> dict[str, OpenList]:
        adjusters = list(dict.fromkeys(entry.use for entry in entries_of(self.settings.scores.adjusters)))
        return {
            "scores.adjusters": OpenList(adjusters, METHODS, RESERVED),
            "shifts.order": OpenList(self.settings.shifts.order, SHIFTS, RESERVED),
        }

    def check(self) -> None:
        entries, pairs = entries_of(self.settings.scores.adjusters), self.settings.figures.pairs
        check_adjusters(entries)
        paired = [key_in_pair(each) for pair in pairs for each in pair]
        require_known("figures.pairs", paired, [entry.key for entry in entries])
        # It refuses names that clash.
        pair_comparisons(pairs)
        _check_shifts(self.settings.shifts)

    def try_own_code(self) -> None:
        from reshift.pipeline.methods.entrants import entrant

        for entry in entries_of(self.settings.scores.adjusters):
            entrant(entry)


def corpora_of(settings: Settings) -> dict[str, list[str]]:
    """The datasets of each corpus, if the study has more than one."""
    corpora = defaultdict(list)
    for task in corpus_units(settings.corpus).values():
        corpora[task["corpus"]].append(task["name"])
    for table in own_tables(settings).values():
        corpora["own"].append(table.name)
    return dict(corpora) if settings.source == "corpus" and len(corpora) > 1 else {}


def _is_of_the_thesis(listed: Any) -> bool:
    return all(not entry.is_own and entry.use in THESIS_ADJUSTERS for entry in entries_of([listed]))


def _check_shifts(shifts: Shifts) -> None:
    kinds = [combination.split("+") for combination in shifts.combinations]
    ordered = [key_of(entry) for entry in shifts.order]
    require_known("shifts.combinations", (kind for each in kinds for kind in each), ordered)
    if len({frozenset(each) for each in kinds}) < len(kinds) or any(len(set(each)) < len(each) for each in kinds):
        raise InputError("config key shifts.combinations: a shift or a combination appears twice")
