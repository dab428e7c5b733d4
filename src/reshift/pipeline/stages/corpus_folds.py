"""Cross-validate the learners on one task of the corpus."""

from reshift.pipeline.job import Job
from reshift.sources.corpus import cross_validate
from reshift.sources.corpus_tasks import CorpusTask
from reshift.storage.folds import write_dataset


def run(job: Job) -> None:
    write_dataset(job.output("folds"), cross_validate(CorpusTask(**job.item), job.settings.corpus, job.settings.seed))
