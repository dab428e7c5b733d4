"""The logits of CIFAR networks on the test images, from Luciana Ferrer's expected_cost (MIT licence)."""

from pathlib import Path

import numpy as np

from reshift.pipeline.fetching.pinned import check_pinned, download_pinned
from reshift.studies.label_shift.data.published_files import NETWORKS
from reshift.studies.label_shift.data.stored import Pools

KEY = "label_shift.networks_folder"


def read_networks(name: str, folder: Path, models: int, address: str | None) -> Pools:
    """With an address, files are downloaded into the folder first. There is no separate test pool."""
    logits = []
    for network, checksums in list(NETWORKS[name].items())[:models]:
        for file, checksum in checksums.items():
            if address is None:
                check_pinned(folder / network / file, checksum, KEY)
            else:
                download_pinned(address.replace("{name}", f"{network}/{file}"), folder / network / file, checksum, KEY)
        scores, labels = (np.load(folder / network / file) for file in ("scores.npy", "targets.npy"))
        # Each network has the images in another order. Sorted by label, they share one column of labels.
        logits.append(scores[labels.argsort(kind="stable")])
    return Pools(np.array(logits, float), np.sort(labels))
