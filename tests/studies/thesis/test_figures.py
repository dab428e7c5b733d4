import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy.stats import norm

from reshift.core.errors import InputError
from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.studies.label_shift.figures import trial_boxes
from reshift.studies.thesis.comparisons import COMPARISONS
from reshift.studies.thesis.figures.histograms import loss_histogram
from reshift.studies.thesis.figures.theory import theory_figures
from reshift.studies.thesis.figures.violins import density, violin_grid
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.robustness.figures import estimated_shares
from tests.support.data import settings
from tests.support.planted import planted

SETS = pd.DataFrame(
    {
        "brier_before": [0.01, 0.1, 0.2, 0.6, 0.7],
        "brier_status": ["loss too low", "kept", "kept", "loss too high", "loss too high"],
    }
).assign(dataset="d", model="m", fold="0")


def test_violins_say_what_is_empty_and_what_is_cut_off():
    points = reductions(planted([True] * 60))
    points.loc[points["dataset"] == "d0", "ppa"] = -3
    figure, numbers = violin_grid(points, COMPARISONS[19], settings().analysis, [0, 0.5], "mean")
    assert [text.get_text() for text in figure.axes[0].texts] == ["60 sets", "20.0%", "4.8%", "↓2%", "no sets"]
    # One far value must neither set the scale nor be missing from the mean.
    assert figure.axes[0].get_ylim()[0] > -0.2
    assert numbers.loc[1, ["median", "mean", "below_axis"]].tolist() == pytest.approx([0.1, 2.9 / 60, 1 / 60])


def test_a_density_is_fitted_before_the_axis_is_cut():
    values, heights = np.append(norm.ppf(np.linspace(0, 1, 20_002)[1:-1]), -1e4), np.linspace(0, 2, 50)
    # Fitted to the visible half, it would fall to half its height at the edge.
    np.testing.assert_allclose(density(values, heights), norm.pdf(heights), atol=0.005)


def test_the_rows_share_one_axis_and_a_mean_off_it_keeps_a_marker():
    points = reductions(planted([True] * 60))
    points.loc[points["rate"] == 0.5, "ppa"] = 0.7
    points.loc[points["dataset"] == "d0", "bga-brier"] = -100
    figure, _ = violin_grid(points, COMPARISONS[19], settings().analysis, [0], "mean")
    ((low, high),) = {axes.get_ylim() for axes in figure.axes}
    markers = [line for line in figure.axes[2].lines if line.get_marker() != "None"]
    assert high > 0.7 and [line.get_marker() for line in markers] == ["v", "D"]
    assert -1 < low < markers[0].get_ydata()[0] < 0


def test_a_histogram_shows_the_kept_sets_and_counts_those_that_were_too_poor():
    figure, bins = loss_histogram(SETS, "brier", (0.02, 0.5))
    assert sum(bar.get_height() for bar in figure.axes[0].patches) == bins["kept"].sum() == 2
    assert figure.axes[0].get_xlim() == (0, 0.5) and figure.axes[0].get_title().endswith("too poor (over 0.5): 2")


def test_figure_12_spans_what_the_thesis_shows():
    assert theory_figures(0)["figure_12"]().figure.axes[0].get_xlim() == (0.2, 1)


def test_the_keys_set_the_look(tmp_path):
    def draw(**keys):
        paths = [tmp_path / f"a.{kind}" for kind in ("png", "svg", "csv")]
        draw_files(paths, Style(**keys), lambda stem: loss_histogram(SETS, "brier", (0.02, 0.5)))

    draw(width=5, font="DejaVu Serif", font_size=11, dpi=100)
    assert imread(tmp_path / "a.png").shape[1] == 500 and pd.read_csv(tmp_path / "a.csv")["kept"].sum() == 2
    assert "font-size: 11px; font-family: 'DejaVu Serif'" in (tmp_path / "a.svg").read_text()
    with pytest.raises(InputError, match=r"figures\.font.*did you mean 'DejaVu Serif'"):
        draw(width=None, font="DejaVu Serf", font_size=9, dpi=100)


def test_the_entrants_of_a_sweep_keep_their_names_and_their_legend_fits():
    sweep = [f"temper_scores(power={power}, mode=linear)" for power in range(6)]
    adjusters = ["bga-brier", "bga-brier(tolerance=0.02)", "bga-log(tolerance=0.02)", *sweep]
    summary = pd.DataFrame({"adjuster": adjusters, "loss": "brier", "shifts": "prior", "estimator": "BBSE"})
    figure = estimated_shares(summary.assign(estimate=0.1, low=0, high=0.2)).figure
    (legend,) = figure.legends
    names = [text.get_text() for text in legend.get_texts()]
    assert names == ["BGA", "BGA-Brier(tolerance=0.02)", "BGA-log(tolerance=0.02)", *sweep]
    assert len({(line.get_color(), line.get_marker()) for line in legend.get_lines()}) == len(names)
    assert legend.get_window_extent().width <= figure.bbox.width


@pytest.mark.parametrize(("least", "most"), [(0.31, 0.38), (0.4, 3), (0.2, 8), (0.02, 9), (1e-4, 10)])
def test_a_log_axis_of_any_span_can_be_read(least, most):
    cell = {"dataset": "d", "shift": "dirichlet", "parameter": 0.1, "n": 100, "estimator": "em", "calibration": "none"}
    trials = pd.DataFrame(cell | {"trial": range(50), "mse": np.geomspace(least, most, 50)})
    axis = trial_boxes(trials, pd.DataFrame([cell | {"headline": True}]), "mse").figure.axes[0].yaxis
    low, high = axis.get_view_interval()
    assert 3 <= sum(low <= tick <= high for tick in axis.get_majorticklocs()) <= 10
