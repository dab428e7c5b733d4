"""A dataset's logits, from wherever `origins.origin_of` says."""

from pathlib import Path
from typing import Any

from reshift.studies.label_shift.data.digits import train_networks
from reshift.studies.label_shift.data.networks import read_networks
from reshift.studies.label_shift.data.own_logits import read_own_logits
from reshift.studies.label_shift.data.published import read_published
from reshift.studies.label_shift.data.published_files import NETWORKS
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.settings import Network, OwnLogits


def pools_of(name: str, origin: dict[str, Any], models: int, timeout: float, tries: int) -> Pools:
    if "own" in origin:
        return read_own_logits(OwnLogits(**origin["own"]), models)
    if "network" in origin:
        return train_networks(Network(**origin["network"]), models, origin["seed"])
    if name in NETWORKS:
        return read_networks(name, Path(origin["folder"]), models, origin["address"])
    return read_published(name, Path(origin["folder"]), models, origin["address"], timeout=timeout, tries=tries)
