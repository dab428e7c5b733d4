"""The rival that users try first: training the same learner again, on the newly labelled rows."""

from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError, one_line
from reshift.core.seeds import small_seed
from reshift.pipeline.folds.learners import fit_and_predict
from reshift.pipeline.methods.plugins import key_of
from reshift.studies.natural.data.stored import VALIDATION, NaturalDataset
from reshift.studies.natural.data.training import learners_inputs
from reshift.studies.natural.targets import Split


@dataclass(frozen=True)
class Refitter:
    dataset: NaturalDataset
    # The config's entry for each learner.
    entries: dict[str, str]
    inputs: Floats
    seed: int

    @staticmethod
    def of(dataset: NaturalDataset, learners: list[str], seed: int) -> "Refitter":
        """The features are encoded as on the validation rows, which a user has from before the shift."""
        old, everything = np.flatnonzero(dataset.places == VALIDATION), np.arange(len(dataset.places))
        _, inputs = learners_inputs(dataset.features, dataset.categories, old, everything)
        return Refitter(dataset, {key_of(entry): entry for entry in learners}, inputs, seed)

    def refitted(self, learner: str, labelled: Split) -> Floats:
        """The scored rows, class-major. Each class gets half a row more, since some may have no label."""
        seen, labels = np.unique(self.dataset.labels[labelled.known], return_inverse=True)
        columns = np.zeros((len(self.dataset.classes), len(labelled.scored)))
        columns[seen] = self._predicted(learner, labelled, labels).T if len(seen) > 1 else 1
        return (len(labels) * columns + 0.5) / (len(labels) + 0.5 * len(columns))

    def _predicted(self, learner: str, labelled: Split, labels: Integers) -> Floats:
        seed = small_seed(self.seed, "refit", self.dataset.name, learner)
        try:
            return fit_and_predict(
                self.entries[learner], seed, self.inputs[labelled.known], labels, self.inputs[labelled.scored]
            )
        except ValueError as error:
            # Such as fifteen neighbours among ten rows.
            raise InputError(f"{learner} cannot learn from {len(labels)} rows: {one_line(error)}") from None
