"""Make or read the logits of one dataset of the label-shift study."""

from pathlib import Path
from typing import Any

from reshift.pipeline.scripting import run_script
from reshift.settings import Network, OwnLogits
from reshift.sources.digits import train_networks
from reshift.sources.networks import read_networks
from reshift.sources.own_logits import read_own_logits
from reshift.sources.published import read_published
from reshift.sources.published_files import NETWORKS
from reshift.storage.logits import write_pools


def main(item: str, pools: Path, origin: dict[str, Any], models: int, config: dict[str, Any]) -> None:
    if "own" in origin:
        made = read_own_logits(OwnLogits(**origin["own"]), models)
    elif "network" in origin:
        made = train_networks(Network(**origin["network"]), models, origin["seed"])
    elif item in NETWORKS:
        made = read_networks(item, Path(origin["folder"]), models, origin["address"])
    else:
        patience = {key: config["openml"][key] for key in ("timeout", "tries")}
        made = read_published(item, Path(origin["folder"]), models, origin["address"], **patience)
    write_pools(pools, made)


run_script(main, globals()["snakemake"])
