"""Draw figures 15 to 22."""

from reshift.figures.histograms import loss_histogram
from reshift.figures.theme import save
from reshift.figures.violins import violin_grid
from reshift.pipeline.job import Job
from reshift.storage.results import read_results
from reshift.studies.thesis.reductions import COMPARISONS, reductions, select


def run(job: Job) -> None:
    points = read_results(job.input("points"))
    for number, loss in ((15, "brier"), (16, "log_loss")):
        paired = reductions(points, loss)
        save(loss_histogram(paired, loss), job.outputs("figures"), f"figure_{number}")
        for grid, comparison in COMPARISONS.items():
            if comparison.loss == loss:
                chosen = select(paired, comparison.selection, job.settings.analysis)
                save(
                    violin_grid(chosen, comparison, job.settings.scores.errors),
                    job.outputs("figures"),
                    f"figure_{grid}",
                )
