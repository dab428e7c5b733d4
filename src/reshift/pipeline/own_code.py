"""Users' own functions in a config: which they are, and whether they can be used."""

import logging
from collections.abc import Iterable

from reshift.pipeline.fingerprint import function_fingerprint
from reshift.pipeline.methods.entries import entries_of, own_entries
from reshift.pipeline.methods.plugins import Plugin
from reshift.pipeline.settings import Settings
from reshift.pipeline.terminal import NOTICE


def plugins_among(entries: Iterable[str]) -> dict[str, Plugin]:
    return {plugin.name: plugin for plugin in map(Plugin.named_by, entries) if plugin is not None}


def own_code(entries: Iterable[str]) -> dict[str, str]:
    """As a parameter, it reruns a rule when the code behind one of these entries changes."""
    return {name: function_fingerprint(plugin.file, plugin.name) for name, plugin in plugins_among(entries).items()}


def open_lists(settings: Settings) -> dict[str, list[str]]:
    """The config keys whose entries may be a user's own."""
    return {
        "scores.adjusters": list(dict.fromkeys(entry.use for entry in entries_of(settings.scores.adjusters))),
        "shifts.order": settings.shifts.order,
        "corpus.learners": settings.corpus.learners,
        "natural.learners": settings.natural.learners,
        "label_shift.estimators": settings.label_shift.estimators,
    }


def try_loading(settings: Settings, log: logging.Logger) -> None:
    """Before the first job, so that a slip in a user's file does not show only after the models are fitted."""
    from reshift.pipeline.methods.entrants import entrant

    for entries in open_lists(settings).values():
        for plugin in plugins_among(entries).values():
            plugin.load()
    for name, own in own_entries(settings.scores.adjusters).items():
        if any(entrant(entry).needs_held_out for entry in own):
            log.warning(f"{NOTICE}{name} asks for held-out rows, so it runs only in robustness and natural")
