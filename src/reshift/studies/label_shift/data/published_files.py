"""The published predictions of the label-shift study: by Alexandari, Kundaje and Shrikumar, and by Ferrer."""

from dataclasses import dataclass

from reshift.pipeline.fetching.fingerprints import Fingerprint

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
NETWORKS = {
    "cifar10-ferrer": {
        "cifar10_resnet-20": {
            "scores.npy": "885787701a30e8d15c1108c40f4dccce9714d54c3a94583b33b16b6bf63999fa",
            "targets.npy": "66f9a58d50e4ddc50e1fc698ea759325fedd091ae85b67ddf9d092ac5eabb65c",
        },
        "cifar10_vgg19_bn": {
            "scores.npy": "a2d39341e5a1b54254581f133d12bec28c25151956b69d5376017fb8f7f9ec73",
            "targets.npy": "ff669c54139e75decf3c2e5ae25f3e03757e7bf589b075c9a3d9aab37d6312f8",
        },
        "cifar10_repvgg_a2": {
            "scores.npy": "bfdbe47f9898160dd6e90933d4780a99309bf4f59945477a61a54d04cdef30ac",
            "targets.npy": "b715def1e4eef3667bff9b5d38cededee23f23e70d554c3cdb459c0fed727a41",
        },
    },
    "cifar100-ferrer": {
        "cifar100_resnet-20": {
            "scores.npy": "f46d2ca72317f38df9d38d8af19a9c46ab8ce21179276e3956ddad0c7902a2b0",
            "targets.npy": "4493c2838b7813c9456f6a6a926fa65440529037bde7e8ef1f21390917fe4eae",
        },
        "cifar100_vgg19_bn": {
            "scores.npy": "13007bf76660bf257215589ef82bf077a64fadabc05549c0a54d9c40c3b058c8",
            "targets.npy": "ad1f8dcef5e33a417f59534a31a98f88942e981ac16bfb91b0197f342a0d2c11",
        },
        "cifar100_repvgg_a2": {
            "scores.npy": "3c9235e51b7fab6b84bd89bf0af521be836b626c86b1dc90137684f7f338e394",
            "targets.npy": "6733e17ae0c7762bdb5b8b9fefcee04bf0f295c667542386b0045e081b3fecc7",
        },
    },
}
