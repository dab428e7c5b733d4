"""Users' own functions in a config: which they are, and whether they can be used."""

from collections.abc import Iterable
from contextlib import suppress

from reshift.core.errors import InputError
from reshift.pipeline.fingerprint import function_fingerprint
from reshift.pipeline.folds.learners import LEARNERS
from reshift.pipeline.methods.plugins import Plugin
from reshift.pipeline.settings import Settings
from reshift.pipeline.study import OpenList


def plugins_among(entries: Iterable[str]) -> list[Plugin]:
    return [plugin for plugin in map(Plugin.named_by, entries) if plugin is not None]


def own_code(entries: Iterable[str]) -> dict[str, str]:
    """As a parameter, it reruns a rule when the code behind one of these entries changes."""
    hashes = {}
    for plugin in plugins_among(entries):
        # A file may extend the path on which its imports are found. `try_loading` tells of its faults.
        with suppress(InputError):
            plugin.load()
        hashes[plugin.name] = function_fingerprint(plugin.file, plugin.name)
    return hashes


def open_lists(settings: Settings) -> dict[str, OpenList]:
    lists = {"corpus.learners": OpenList(settings.corpus.learners, LEARNERS)}
    for study in settings.listed:
        lists |= study.open_lists()
    return lists


def own_plugins(settings: Settings) -> list[Plugin]:
    return plugins_among(entry for listed in open_lists(settings).values() for entry in listed.entries)


def try_loading(settings: Settings) -> None:
    """Before the first job, so that a slip in a user's file does not show only after the models are fitted."""
    for plugin in own_plugins(settings):
        plugin.load()
    for study in settings.listed:
        study.try_own_code()
