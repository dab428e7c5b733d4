"""Where each dataset of the label-shift study comes from, and the cells in which it is tried."""

from pathlib import Path
from typing import Any

from reshift.pipeline.ownership import output_folder
from reshift.pipeline.settings import Settings
from reshift.studies.label_shift.data.published_files import DIGITS, NETWORKS, PUBLISHED
from reshift.studies.label_shift.settings import Design, LabelShift

# The design of a user's logits, unless they have one under their own name.
OWN_DESIGN = "own"


def design_of(study: LabelShift, name: str) -> Design:
    return study.designs.get(name, study.designs[OWN_DESIGN])


def models_of(study: LabelShift, name: str) -> int:
    """Each gets `repeats` trials in every cell."""
    return min(study.models, len(NETWORKS[name])) if name in NETWORKS else study.models


def headlines(study: LabelShift) -> list[tuple[str, str, float, int]]:
    """The cells in which the slides' claims are judged."""
    designs = {name: design_of(study, name) for name in study.datasets}
    return [
        (name, kind, design.shifts[kind][0], design.sizes[0])
        for name, design in designs.items()
        for kind in design.headline
    ]


def origin_of(settings: Settings, name: str) -> dict[str, Any]:
    """All that a dataset's logits depend on: the user's own files, a network to train, or published files."""
    study = settings.label_shift
    if name in study.logits:
        return {"own": study.logits[name].model_dump()}
    if name == DIGITS:
        return {"network": study.network.model_dump(), "seed": settings.seed}
    if folder := _given_folder(study, name):
        return {"folder": str(folder), "address": None}
    address = study.networks_address if name in NETWORKS else study.address
    return {"folder": str(output_folder(settings) / "downloads" / name), "address": address}


def _given_folder(study: LabelShift, name: str) -> Path | None:
    """Of the user's copy of a published dataset."""
    given = study.networks_folder if name in NETWORKS else study.folder
    if given is None or name == DIGITS:
        return None
    top = Path(given).expanduser()
    return top / name if name in PUBLISHED and (top / name).is_dir() else top


def given_files(study: LabelShift, name: str) -> dict[Path, str]:
    """The files that the user supplies for a dataset, each with the config key that leads to it."""
    if own := study.logits.get(name):
        return {Path(path).expanduser(): "label_shift.logits" for path in [*own.validation, *(own.test or [])]}
    if (folder := _given_folder(study, name)) is None:
        return {}
    if name in PUBLISHED:
        return {folder / file: "label_shift.folder" for file in PUBLISHED[name].names(study.models)}
    networks = list(NETWORKS[name].items())[: study.models]
    return {folder / network / file: "label_shift.networks_folder" for network, files in networks for file in files}
