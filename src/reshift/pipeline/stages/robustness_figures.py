"""Draw the robustness study."""

from reshift.figures import robustness
from reshift.figures.theme import save
from reshift.pipeline.job import Job
from reshift.storage.results import read_results


def run(job: Job) -> None:
    paths, wrong = job.outputs("figures"), read_results(job.input("wrong_estimates"))
    for loss in ("brier", "log_loss"):
        save(robustness.wrong_estimates(wrong, loss), paths, f"wrong_estimates_{loss}")
    for draw in (robustness.estimated_shares, robustness.labelled_rows, robustness.ranking):
        save(draw(read_results(job.input(draw.__name__))), paths, draw.__name__)
