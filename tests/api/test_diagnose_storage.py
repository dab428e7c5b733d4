"""A diagnosis sees the data, not how they were stored."""

import io

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reshift import InputError, diagnose
from reshift.core.arrays import softmax
from tests.support.worlds import World

PRECISIONS = {
    "float64": lambda values: values,
    "float32": lambda values: values.astype(np.float32),
    "6 digits": lambda values: np.char.mod("%.6g", values).astype(float),
    "6 digits as float32": lambda values: np.char.mod("%.6g", values).astype(np.float32),
    "8 digits": lambda values: np.char.mod("%.8g", values).astype(float),
    "6 decimals": lambda values: values.round(6),
}
BOOLEANS = [(False, True), ("False", "True"), ("FALSE", "TRUE"), ("f", "t"), ("no", "yes"), (0, 1), ("0.0", "1.0")]
FORMATS = {
    "frame": lambda frame: frame,
    "parquet": lambda frame: pd.read_parquet(io.BytesIO(frame.to_parquet())),
    "csv": lambda frame: pyarrow.csv.read_csv(io.BytesIO(frame.to_csv(index=False).encode())),
    "text": lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str),
}
SCORES = {
    "smooth": lambda probs: probs,
    "a tree's": lambda probs: (np.eye(3)[probs.argmax(1)] * np.ceil(3 * probs.max(1))[:, None] * 2 + 1) / 7,
    "overconfident": lambda probs: softmax(25 * np.log(probs)),
    "constant": lambda probs: np.full_like(probs, 1 / 3),
}
STORAGE = st.tuples(*map(st.sampled_from, (list(PRECISIONS), BOOLEANS, list(FORMATS))), st.integers(0, 9))
PLAIN = ("float64", BOOLEANS[0], "frame", 0)


def sample(world, rows, scores, shares=None, move=0.0):
    drawn, rng = world.draw(rows, shares, move), world.rng
    frame = pd.DataFrame(drawn.features[:, :2], columns=["a", "b"]).assign(
        fee=rng.choice([0.1, 19.99, 100 / 3], rows, p=[0.05, 0.9, 0.05]),
        rate=1 / 7,
        latitude=rng.normal(40.7, 0.05, rows),
        member=rng.random(rows) < 0.4,
        firm=[f"firm {each}" for each in rng.integers(300, size=rows)],
        cohort=pd.to_datetime(rng.choice(["2020-01-01", "2021-01-01"], rows)),
    )
    probs = SCORES[scores](drawn.probs)
    return probs / probs.sum(1, keepdims=True), drawn.labels, frame


def stored(rows, precision, booleans, form, seed):
    order = np.random.default_rng(seed).permutation(len(rows[0]))
    frame = rows[2].iloc[order].reset_index(drop=True)
    frame = frame.assign(**{name: PRECISIONS[precision](frame[name].to_numpy()) for name in frame.select_dtypes(float)})
    frame["member"] = np.array(booleans)[frame["member"].to_numpy(int)]
    return PRECISIONS[precision](rows[0][order]), rows[1][order], FORMATS[form](frame)


def diagnosed(valid, target):
    return diagnose(valid[0], valid[1], target[0], valid_features=valid[2], target_features=target[2])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 99),
    st.sampled_from(list(SCORES)),
    st.sampled_from([(None, 0), ([6, 1, 1], 0), (None, 0.8)]),
    STORAGE,
    STORAGE,
)
def test_storage_does_not_change_the_diagnosis(seed, scores, shift, of_valid, of_target):
    world = World(seed)
    valid, target = sample(world, 400, scores), sample(world, 400, scores, *shift)
    plain = diagnosed(stored(valid, *PLAIN), stored(target, *PLAIN))
    found = diagnosed(stored(valid, *of_valid), stored(target, *of_target))
    assert (found.verdict, found.untested) == (plain.verdict, plain.untested)
    assert (found.p_prior_shift, found.p_no_shift) == pytest.approx((plain.p_prior_shift, plain.p_no_shift), abs=0.03)


@pytest.mark.parametrize("scores", SCORES)
def test_nor_does_it_where_the_rows_are_thinned(scores, monkeypatch):
    monkeypatch.setattr("reshift.core.diagnose.comparing.MAX_CELLS", 1)
    world = World(1)
    valid, target = sample(world, 9000, scores), sample(world, 9000, scores, [6, 1, 1])
    plain, shuffled, rounded = (
        diagnosed(stored(valid, *storage), stored(target, *storage)).p_prior_shift
        for storage in (PLAIN, (*PLAIN[:3], 1), ("float32", *PLAIN[1:]))
    )
    assert shuffled == pytest.approx(plain) and rounded == pytest.approx(plain, abs=0.03)


def with_column(seed, draw, rows=500):
    world = World(seed)
    valid, target = world.draw(rows), world.draw(rows)
    columns = [{"x": draw(world.rng, rows, side)} for side in (0, 1)]
    return diagnose(valid.probs, valid.labels, target.probs, valid_features=columns[0], target_features=columns[1])


@pytest.mark.parametrize("pool", [100, 5000, 200_000])
def test_many_categories_raise_no_more_false_alarms(pool):
    found = [
        with_column(seed, lambda rng, rows, _: np.char.mod("f%d", rng.integers(pool, size=rows))) for seed in range(40)
    ]
    assert sum(each.verdict != "no shift" for each in found) <= 4


def test_a_move_in_the_seventh_digit_counts_where_both_samples_have_it():
    assert with_column(0, lambda rng, rows, side: rng.normal(1e7 + side, 1, rows)).verdict == "other shift"


@pytest.mark.parametrize("form", ["{:,.0f}", "${:.2f}", "{:.1f}%", "{:.1f}-"])
def test_dressed_numbers_are_not_taken_for_categories(form):
    with pytest.raises(InputError, match="'x' holds numbers such as"):
        with_column(0, lambda rng, rows, _: list(map(form.format, rng.normal(40_000, 5000, rows))))


def test_spellings_of_text():
    def draw(*spellings):
        return lambda rng, rows, side: rng.choice(spellings[side], rows)

    assert with_column(0, draw(["caf\u00e9", "-1"], ["cafe\u0301", "\u22121"])).verdict == "no shift"
    with pytest.raises(ValueError, match="no value in common"):
        with_column(0, draw(["2020-01-15", "2021-03-20"], ["15/01/2020", "20/03/2021"]))


@pytest.mark.parametrize(("move", "word"), [(0.1, "slight"), (2, "large")])
def test_the_size_of_a_move_does_not_grow_with_the_rows(move, word):
    for count in (10_000, 40_000):
        (found,) = with_column(0, lambda rng, rows, side: rng.normal(7 * move * side, 7, rows), count).evidence
        assert found.size == pytest.approx(move, abs=0.04) and word in str(found)
