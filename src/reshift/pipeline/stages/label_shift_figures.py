"""Draw the label-shift comparisons for one dataset."""

from reshift.figures.label_shift import rank_table, trial_boxes
from reshift.figures.theme import save
from reshift.pipeline.job import Job
from reshift.storage.results import read_results


def run(job: Job) -> None:
    trials, summary = (read_results(job.input(name), only=("dataset", job.item)) for name in ("trials", "summary"))
    save(trial_boxes(trials, summary, "mse"), job.outputs("figures"), f"{job.item}_error")
    save(trial_boxes(trials, summary, "accuracy_change"), job.outputs("figures"), f"{job.item}_accuracy")
    save(rank_table(summary), job.outputs("figures"), f"{job.item}_ranks")
