"""The names of the prediction files that Alexandari, Kundaje and Shrikumar published."""

from collections.abc import Callable
from dataclasses import dataclass

# The one dataset of the label-shift study that is trained here, not read.
DIGITS = "digits"


@dataclass(frozen=True)
class Published:
    record: int
    # By pool ("valid" or "test") and the model's seed.
    logits: Callable[[str, int], str]
    # By pool. None where one file holds one model's logits and the labels together.
    labels: Callable[[str], str] | None

    def names(self, models: int) -> list[str]:
        if self.labels is None:
            return [self.logits("valid", 0)]
        return [name for pool in ("valid", "test") for name in (self.labels(pool), *self.logit_names(pool, models))]

    def logit_names(self, pool: str, models: int) -> list[str]:
        return [self.logits(pool, 10 * model) for model in range(models)]


def _cifar10(pool: str, seed: int) -> str:
    accuracy = 90 if seed == 80 else 91
    return (
        f"{pool}preacts_model_cifar10_balanced_seed-{seed}_bestbefore-100_currentepoch-100_valacc-{accuracy}_vgg.txt.gz"
    )


PUBLISHED = {
    "cifar10": Published(3459399, _cifar10, lambda pool: f"{pool}_labels.txt.gz"),
    "cifar100": Published(
        3459399,
        lambda pool, seed: f"cifar100_{pool}preacts_seed{seed}.txt.gz",
        lambda pool: f"am_cifar100_{pool}_labels.txt.gz",
    ),
    "mnist": Published(
        3533475,
        lambda pool, seed: f"{pool}preacts_model_mnist_set-30000_seed-{seed}.txt.gz",
        lambda pool: f"{pool}_labels.txt.gz",
    ),
    "retinopathy": Published(3459399, lambda pool, seed: "kaggle_dr.txt.gz", None),
}
