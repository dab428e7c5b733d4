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
    downloads = str(output_folder(settings) / "downloads" / name)
    if name in NETWORKS:
        if study.networks_folder is None:
            return {"folder": downloads, "address": study.networks_address}
        return {"folder": str(Path(study.networks_folder).expanduser()), "address": None}
    if study.folder is None:
        return {"folder": downloads, "address": study.address}
    return {"folder": str(_given_folder(study.folder, name)), "address": None}


def _given_folder(folder: str, name: str) -> Path:
    top = Path(folder).expanduser()
    return top / name if (top / name).is_dir() else top


def key_of_files(study: LabelShift, name: str) -> str:
    """The config key that leads to `given_files`."""
    if name in study.logits:
        return "label_shift.logits"
    return "label_shift.networks_folder" if name in NETWORKS else "label_shift.folder"


def given_files(study: LabelShift, name: str) -> list[Path]:
    """The files that the user supplies for a dataset."""
    if name in study.logits:
        own = study.logits[name]
        return [Path(path).expanduser() for path in [*own.validation, *(own.test or [])]]
    if name in NETWORKS and study.networks_folder is not None:
        networks = list(NETWORKS[name].items())[: study.models]
        return [
            Path(study.networks_folder, network, file).expanduser() for network, files in networks for file in files
        ]
    if name not in PUBLISHED or study.folder is None:
        return []
    return [_given_folder(study.folder, name) / file for file in PUBLISHED[name].names(study.models)]
