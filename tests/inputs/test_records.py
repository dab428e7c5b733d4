"""Records of labels and scores."""

import json

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FRAME = pd.DataFrame([[0.8, 0.15, 0.05], [0.4, 0.1, 0.5], [0.45, 0.4, 0.15]], columns=["bill", "misc", "fault"])
PRIOR = {"bill": 1, "misc": 1, "fault": 1}


def as_columns(row):
    return {"text": "kept", "labels": list(row.index), "scores": row.tolist()}


def as_entries(row):
    return [{"label": label, "score": score} for label, score in row.items()]


def records(frame, form):
    return [form(row[row > 0].sort_values(ascending=False)) for _, row in frame.iterrows()]


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 7))


@pytest.mark.parametrize("form", [as_columns, as_entries])
@pytest.mark.parametrize("frame", [FRAME, pd.DataFrame([[0.8, 0.2, 0], *FRAME.values], columns=FRAME.columns)])
def test_each_score_goes_with_the_label_beside_it(form, frame, tmp_path, capsys):
    given, expected = records(frame, form), rounded(records(reshift.adjust(frame, PRIOR, loss="brier"), form))
    assert rounded(reshift.adjust(given, PRIOR, loss="brier")) == expected
    assert rounded(reshift.Adjuster(PRIOR, loss="brier").fit(frame).transform(given)) == expected
    assert reshift.decide(given) == frame.idxmax(axis=1).tolist() and given == records(frame, form)
    path, model = tmp_path / "in.jsonl", str(tmp_path / "model.json")
    path.write_text("".join(f"{json.dumps(record)}\n" for record in given))
    for line in (["adjust", "--prior", "bill=1,misc=1,fault=1", "--loss", "brier", "--save", model], ["apply", model]):
        assert main([*line, str(path)]) == 0
        assert rounded(list(map(json.loads, capsys.readouterr().out.splitlines()))) == expected


def test_a_label_that_is_absent_from_log_probabilities_has_none():
    given = [
        [{"label": "a", "score": 0.0}],
        [{"label": "b", "score": np.log(0.5)}, {"label": "a", "score": np.log(0.5)}],
    ]
    assert reshift.adjust(given, {"a": 0.6, "b": 0.4}, loss="log", logits=True)[1][0]["score"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("given", "prior", "message"),
    [
        (records(FRAME, as_entries), [1, 1, 1], "prior must go by name"),
        ([{"label": "a", "score": 0.9}], PRIOR, "top_k=None"),
        (pd.Series([[0.6, 0.4], [1.0]]), [1, 1], "row 1: the vector has 1 numbers, not 2"),
        ([{"a": 0.5, "b": 0.5}, {"a": "x", "b": 0.5}], PRIOR, "row 1: 'x' is not a number"),
        ([{"a": 0.5, "b": 0.5}, [0.5, 0.5]], PRIOR, "row 1: the scores are not laid out"),
        ([{"old": [0.6, 0.4], "new": [0.3, 0.7]}], [1, 1], "'old', 'new' could each be the predictions"),
        ([{"y": y, "p": [0.3, 0.7]} for y in ([0, 1], [1, 0])], [1, 1], "row 1: 'y' may list the classes"),
        (np.full((2, 3, 2), 0.5), [1, 1], "reshape"),
        ([{"labels": ["a", "b"], "scores": [1]}], PRIOR, "row 0: each of the labels"),
        ([{"labels": ["a", "b"], "scores": [np.nan, 0.5]}], PRIOR, "nan is not a probability"),
        ([{"labels": ["a", "a"], "scores": [0.5, 0.5]}], PRIOR, "must appear once"),
        ([{"labels": ["a", "b"], "scores": [0.9, 0.8]}], PRIOR, "several labels"),
    ],
)
def test_what_is_no_record_is_named(given, prior, message):
    with pytest.raises(reshift.InputError, match=message):
        reshift.adjust(given, prior)


@pytest.mark.parametrize("logits", [False, True])
def test_later_records_may_lack_a_label_altogether(logits, tmp_path):
    scores = np.log if logits else np.array
    adjuster = reshift.Adjuster(PRIOR, loss="log", logits=logits).fit(
        pd.DataFrame(scores(FRAME), columns=FRAME.columns)
    )
    later = [{"text": "kept", "labels": ["fault", "bill"], "scores": scores([0.6, 0.4]).tolist()}]
    with np.errstate(divide="ignore"):
        whole = pd.DataFrame(scores([[0.4, 0, 0.6]]), columns=FRAME.columns)
    row = adjuster.transform(whole).iloc[0]
    expected = [as_columns(row[row > 0].sort_values(ascending=False))]
    assert rounded(adjuster.transform(later)) == rounded(expected)
    path, model = tmp_path / "in.jsonl", str(tmp_path / "model.json")
    adjuster.save(model)
    path.write_text(json.dumps(later[0]))
    assert main(["apply", model, str(path), "-o", str(path)]) == 0
    assert rounded([json.loads(path.read_text())]) == rounded(expected)


def test_records_of_the_top_label_alone():
    with pytest.raises(reshift.InputError, match="top_k=None"):
        reshift.adjust([[{"label": "a", "score": 0.999}], [{"label": "b", "score": 0.998}]], {"a": 0.5, "b": 0.5})
