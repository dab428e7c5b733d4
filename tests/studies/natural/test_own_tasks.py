"""A user's table with periods or sites in the natural study."""

import numpy as np
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.studies.natural.data.tasks import own_tasks
from reshift.studies.natural.data.training import fit_task
from tests.support.data import settings


@pytest.fixture
def fit(tmp_path):
    def fitted(places, sizes=250, **keys):
        rng, where = np.random.default_rng(0), np.repeat(np.array(places, object), sizes)
        labels = rng.random(len(where)) < 0.4
        columns = {"When": where, "id": range(len(where)), "x": rng.normal(labels), "y": np.where(labels, "yes", "no")}
        pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(tmp_path / "mine.csv", sep=";")
        table = {"file": str(tmp_path / "mine.csv"), "label": "y", "drop": ["id"]} | (keys or {"period": "when"})
        study = settings(natural={"tables": {"mine": table}, "learners": ["logistic"]}).natural
        return fit_task(own_tasks(study.tables)["mine"], study, 1)

    return fitted


@pytest.mark.parametrize(
    "periods",
    [["8", "9", "10"], ["2020-9", "2020-10", "2021-1"], ["2019Q4", "2020Q1", "2020Q2"], ["Dec 2020", "Apr 2021"]],
)
def test_periods_follow_time_and_not_the_alphabet(fit, periods):
    dataset = fit(periods)
    assert (dataset.kind, dataset.targets, dataset.classes) == ("time", periods[1:], ["no", "yes"])
    assert list(dataset.features) == ["x"]
    assert np.mean(dataset.probs["logistic"].argmax(1) == dataset.labels) > 0.65


def test_models_learn_at_the_largest_site_and_rows_without_one_are_left_out(fit, caplog):
    dataset = fit(["north", "South", "south ", None, "east"], [300, 200, 200, 7, 250], site="when")
    assert (dataset.kind, dataset.targets) == ("site", ["north", "east"]) and "7 rows lack" in caplog.text


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({}, "column 'when': .* can be read in two orders"),
        ({"site": "where"}, r"no column 'where' \(the key natural.tables.mine.site\)"),
        ({"site": "when", "drop": ["idd"]}, "did you mean 'id'"),
        ({"site": "when", "period": "when"}, "either period or site"),
        ({"site": "when", "file": "none.csv"}, "natural.tables.mine.file: there is no file"),
        ({"site": "y"}, "needs a column of labels, one of periods"),
    ],
)
def test_a_table_that_cannot_be_a_task_is_refused(fit, keys, reason):
    with pytest.raises(InputError, match=reason):
        fit(["01/02/2020", "02/01/2020"], **keys)


def test_periods_take_the_order_that_parquet_states(fit, tmp_path):
    order = ["trial", "pilot", "launch"]
    fit(order, site="when")
    rows = pd.read_csv(tmp_path / "mine.csv", sep=";", index_col=0)
    rows.assign(When=pd.Categorical(rows["When"], order, ordered=True)).to_parquet(tmp_path / "p.parquet", index=False)
    assert fit(order, period="when", file=str(tmp_path / "p.parquet")).targets == order[1:]
