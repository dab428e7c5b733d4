"""The published predictions of the label-shift study: by Alexandari, Kundaje and Shrikumar, and by Ferrer."""

from dataclasses import dataclass
from pathlib import Path

from reshift.pipeline.fetching.fingerprints import Fingerprint
from reshift.pipeline.stored.lists import read_list

# The one dataset of the label-shift study that is trained here, not read.
DIGITS = "digits"


@dataclass(frozen=True)
class Published:
    record: int
    # The names of the files. Without one for labels, a single file holds them beside one model's logits.
    logits: str
    labels: str | None = None

    def names(self, models: int) -> list[str]:
        """The validation pool's labels and each model's logits, and then the same for the test pool."""
        if self.labels is None:
            return [self.logits]
        names = []
        for pool in ("valid", "test"):
            names.append(self.labels.format(pool=pool))
            for seed in range(0, 10 * models, 10):
                names.append(self.logits.format(pool=pool, seed=seed, accuracy=90 if seed == 80 else 91))
        return names


PUBLISHED = {
    "cifar10": Published(
        3459399,
        "{pool}preacts_model_cifar10_balanced_seed-{seed}_bestbefore-100_currentepoch-100_valacc-{accuracy}_vgg.txt.gz",
        "{pool}_labels.txt.gz",
    ),
    "cifar100": Published(3459399, "cifar100_{pool}preacts_seed{seed}.txt.gz", "am_cifar100_{pool}_labels.txt.gz"),
    "mnist": Published(3533475, "{pool}preacts_model_mnist_set-30000_seed-{seed}.txt.gz", "{pool}_labels.txt.gz"),
    "retinopathy": Published(3459399, "kaggle_dr.txt.gz"),
}
RETINOPATHY = Fingerprint(3_514, "b31e43c5c0d2cbfa3735e20db732a04bdb6f95484d45e3aae4e63904f68c155a")

# By dataset, the folder of each network in Luciana Ferrer's expected_cost, with the SHA-256 of each of its files.
NETWORKS: dict[str, dict[str, dict[str, str]]] = {}
for row in read_list(Path(__file__).with_name("sha256.csv")):
    NETWORKS.setdefault(row["dataset"], {}).setdefault(row["network"], {})[row["file"]] = row["sha256"]
