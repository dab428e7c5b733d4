"""What all fitted corrections share, and how they combine."""

import io
import json
import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import reshift
from reshift import Adjuster, Recalibrator

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.dirichlet([2, 2, 2], 60), columns=["a", "b", "c"])
LABELS = FRAME.mul(rng.random((60, 3)) * [3, 1, 1]).idxmax(axis=1)
SHARES = {"a": 0.5, "b": 0.3, "c": 0.2}
STATES, AGES = pd.Series(np.resize(["n", "s"], 60), name="state"), pd.Series(np.resize([1, 2, 3], 60), name="age")
BY_STATE = {"n": SHARES, "s": {"a": 0.3, "b": 0.3, "c": 0.4}}


def twins(fitted, folder):
    fitted.save(folder / "saved.json")
    return fitted, reshift.load(folder / "saved.json"), pickle.loads(pickle.dumps(fitted))


@pytest.mark.parametrize("logits", [False, True])
def test_calibrating_and_adjusting_in_one_is_the_one_after_the_other(logits, tmp_path):
    given = np.log(FRAME) + 7 if logits else FRAME
    calibrator = Recalibrator(logits=logits).fit(given, LABELS)
    second = Adjuster(BY_STATE, loss="log", tolerance=0.02).fit(calibrator.transform(given), by=STATES)
    both = Adjuster(BY_STATE, loss="log", tolerance=0.02, calibrator=calibrator).fit(given, by=STATES)
    expected = second.transform(calibrator.transform(given), by=STATES)
    for each in twins(both, tmp_path):
        for fitted in (each, clone(each).fit(given, by=STATES)):
            pd.testing.assert_frame_equal(fitted.transform(given, by=STATES), expected)
            assert fitted.guaranteed_gain_ == pytest.approx(second.guaranteed_gain_)
        assert "calibrator=Recalibrator(" in repr(each) and each.groups_ == {"state": ["n", "s"]}


def test_a_bare_prior_follows_the_rows_columns_and_not_the_calibrators():
    calibrator, turned = Recalibrator().fit(FRAME, LABELS), FRAME[["b", "c", "a"]]
    adjusted = Adjuster([0.3, 0.2, 0.5], loss="log", calibrator=calibrator).fit_transform(turned)
    expected = reshift.adjust(calibrator.transform(FRAME), SHARES, loss="log")
    pd.testing.assert_frame_equal(adjusted, expected[["b", "c", "a"]])


@pytest.mark.parametrize(
    ("own", "prior", "by", "given"),
    [
        (STATES, BY_STATE, STATES, STATES),
        (STATES, BY_STATE, STATES, STATES.tolist()),
        (STATES.tolist(), BY_STATE, STATES, STATES),
        (STATES, SHARES, None, STATES),
        (AGES, BY_STATE, STATES, pd.concat([AGES, STATES], axis=1)),
    ],
    ids=["one column", "unnamed later", "unnamed at first", "overall shares", "two columns"],
)
def test_a_calibrator_may_have_groups_of_its_own(own, prior, by, given, tmp_path):
    calibrator = Recalibrator().fit(FRAME, LABELS, by=own)
    expected = reshift.adjust(calibrator.transform(FRAME, by=own), prior, by=by, loss="log")
    for each in twins(Adjuster(prior, loss="log", calibrator=calibrator).fit(FRAME, by=given), tmp_path):
        pd.testing.assert_frame_equal(each.transform(FRAME, by=given), expected)


def test_estimated_shares_guarantee_nothing(tmp_path):
    estimate = reshift.estimate_prior(FRAME, LABELS, FRAME, calibration="vs", diagnose=False)
    fitted = Adjuster(estimate.prior, loss="log", calibrator=estimate.calibrator).fit(FRAME)
    for each in twins(fitted, tmp_path):
        assert each.guaranteed_gain_ is None and each.breakdown_tolerance_ is None
        pd.testing.assert_frame_equal(each.calibrator.transform(FRAME), estimate.calibrator.transform(FRAME))


@pytest.mark.parametrize(("calibrator", "message"), [(Recalibrator(), "not fitted"), ("bcts", "must be a fitted")])
def test_a_calibrator_must_be_fitted(calibrator, message):
    with pytest.raises(reshift.InputError, match=message):
        Adjuster(SHARES, calibrator=calibrator).fit(FRAME)


def test_load_opens_each_kind_and_a_class_only_its_own(tmp_path):
    path = tmp_path / "saved.json"
    for fitted, other in (
        (Recalibrator().fit(FRAME, LABELS), Adjuster),
        (Adjuster([1, 1, 1]).fit(FRAME), Recalibrator),
    ):
        assert type(twins(fitted, tmp_path)[1]) is type(fitted)
        with pytest.raises(reshift.InputError, match=r"saved\.json.*reshift\.load"):
            other.load(path)


def test_a_file_tells_the_loss_of_its_multipliers_and_keeps_the_disagreement(tmp_path):
    Adjuster(SHARES, method="ppa", source_prior=[1, 1, 1]).fit(FRAME).save(tmp_path / "ppa.json")
    assert "brier" not in (tmp_path / "ppa.json").read_text()
    fitted = Adjuster([{"a": 0.401, "b": 0.3, "c": 0.299}, BY_STATE], loss="log").fit(FRAME, by=[None, STATES])
    assert twins(fitted, tmp_path)[1].disagreement_ == fitted.disagreement_ > 0


@pytest.mark.parametrize("loss", ["brier", "log"])
@pytest.mark.parametrize("overlapping", [False, True])
def test_rows_of_unseen_groups(loss, overlapping, tmp_path):
    weights, later = rng.random(60), STATES.mask(np.arange(60) < 5, "new")
    prior, by, later_by = BY_STATE, STATES, later
    if overlapping:
        prior = [{age: {"a": (0.2, 0.6), "b": None, "c": None} for age in (1, 2, 3)}, BY_STATE]
        by, later_by = [AGES, STATES], [AGES, later]
    fitted = Adjuster(prior, loss=loss, unknown="overall")
    adjusted = fitted.fit_transform(FRAME, by=by, sample_weight=weights)
    overall = reshift.adjust(FRAME, np.average(adjusted, 0, weights), loss=loss, sample_weight=weights)
    for each in twins(fitted, tmp_path):
        for unknown, unseen in ((None, overall), ("keep", FRAME)):
            found = each.transform(FRAME, by=later_by, unknown=unknown)
            pd.testing.assert_frame_equal(found, pd.concat([unseen[:5], adjusted[5:]]), atol=1e-9)
        with pytest.raises(reshift.InputError, match="no group 'new'"):
            each.transform(FRAME, by=later_by, unknown="error")
    with pytest.raises(reshift.InputError, match="choose from error, keep, overall"):
        fitted.transform(FRAME, by=by, unknown="skip")


def test_any_damage_to_a_file_is_named_or_harmless(tmp_path):
    path = tmp_path / "saved.json"
    Adjuster(BY_STATE, loss="log", calibrator=Recalibrator().fit(FRAME, LABELS)).fit(FRAME, by=STATES).save(path)
    content, refused = json.loads(path.read_text()), 0

    def places(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)) if isinstance(node, list) else ():
            yield node, key
            yield from places(node[key])

    for node, key in list(places(content)):
        sound = node[key]
        for node[key] in ("x", None, [], {}, float("nan")):
            path.write_text(json.dumps(content))
            try:
                loaded = reshift.load(path)
            except reshift.InputError as error:
                refused += "saved.json" in str(error)
            else:
                by = dict.fromkeys(loaded.groups_, STATES)
                assert np.isfinite(loaded.transform(FRAME.to_numpy(), by=by, unknown="keep")).all() and repr(loaded)
        node[key] = sound
    assert refused > 300


@pytest.mark.parametrize("given", [FRAME, FRAME.to_numpy(), pl.from_pandas(FRAME)], ids=["pandas", "numpy", "polars"])
@pytest.mark.parametrize("library", [pd, pl])
def test_both_serve_in_a_pipeline_that_gives_frames(given, library):
    steps = Recalibrator(classes=list("abc")), Adjuster(SHARES, loss="log")
    pipeline = clone(make_pipeline(*steps).set_output(transform=library.__name__)).fit(given, LABELS)
    found = pipeline.transform(given)
    assert isinstance(found, library.DataFrame) and list(found.columns) == list(pipeline.get_feature_names_out())
    assert found.to_numpy().mean(0) == pytest.approx(list(SHARES.values()))


def test_the_wrapper_routes_weights_and_its_clone_keeps_its_requests():
    weights = np.arange(60.0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(LogisticRegression().set_fit_request(sample_weight=True))
        wrapper = clone(reshift.AdjustedClassifier(model, SHARES, loss="log").set_fit_request(sample_weight=True))
        assert wrapper.get_metadata_routing().fit.requests["sample_weight"] is True
        found = wrapper.fit(FRAME, LABELS, sample_weight=weights).estimator_[0].coef_
    assert found == pytest.approx(LogisticRegression().fit(FRAME, LABELS, weights).coef_)


def test_the_wrapper_calibrates_first():
    model = LogisticRegression().fit(FRAME, LABELS)
    probs = pd.DataFrame(model.predict_proba(FRAME), columns=model.classes_)
    calibrator = Recalibrator().fit(probs[["c", "a", "b"]], LABELS)
    wrapper = clone(reshift.AdjustedClassifier(model, SHARES, loss="log", calibrator=calibrator)).fit(FRAME)
    expected = reshift.adjust(calibrator.transform(probs), SHARES, loss="log")
    assert wrapper.predict_proba(FRAME) == pytest.approx(expected.to_numpy())


PUBLIC = *reshift.__all__, "AdjustedClassifier", "Calibrator"


class OnlyPublic(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("reshift") or name in PUBLIC, f"{module}.{name}"
        return super().find_class(module, name)


def squares(x):
    return x**2


def doubled(x):
    return 2 * x


def twos(x):
    return np.full_like(x, 2)


def halved(x):
    return x / 2


def test_a_pickle_names_no_internal_class_and_keeps_the_users_objects():
    days = np.resize([date(2024, 1, 1), date(2024, 1, 2)], 60).tolist()
    estimate = reshift.estimate_prior(FRAME, LABELS, FRAME, diagnose=False)
    for calibrator, loss in (
        (Recalibrator().fit(FRAME, LABELS), "log"),
        (estimate.calibrator, "itakura-saito"),
        (None, reshift.SeparableDivergence(squares, doubled, twos, halved)),
    ):
        fitted = Adjuster(dict.fromkeys(days, SHARES), loss=loss, calibrator=calibrator).fit(FRAME, by=days)
        twin = OnlyPublic(io.BytesIO(pickle.dumps(fitted))).load()
        assert twin.transform(FRAME, by=days).equals(fitted.transform(FRAME, by=days))
        assert list(twin.groups_.values()) == [days[:2]] and twin.guaranteed_gain_ == fitted.guaranteed_gain_


def answers_of_estimate(estimate):
    return estimate.prior.tolist(), np.ravel(estimate.interval(0.8, resamples=9)).tolist(), str(estimate.diagnosis)


RESULTS = {
    "estimate": (lambda: reshift.estimate_prior(FRAME, LABELS, FRAME, method="rlls-soft"), answers_of_estimate),
    "matrix": (lambda: reshift.estimate_prior(FRAME, LABELS, FRAME, calibration="matrix"), answers_of_estimate),
    "diagnosis": (
        lambda: reshift.diagnose(FRAME, LABELS, FRAME, valid_features=FRAME, target_features=FRAME + 1),
        lambda found: (found, found.evidence[0].size),
    ),
    "history": (
        lambda: reshift.track(FRAME, LABELS, period=AGES, compare=FRAME),
        lambda history: (repr(history), history.gain.low, history.plot().axes[1].dataLim.bounds),
    ),
    "assessment": (
        lambda: reshift.assess(FRAME["a"], (LABELS == "a").where(AGES > 1)),
        lambda found: (found.low, found.plot().axes[0].lines[0].get_ydata().tobytes()),
    ),
    "classifier": (
        lambda: reshift.AdjustedClassifier(LogisticRegression(), SHARES).fit(FRAME, LABELS),
        lambda fitted: fitted.predict_proba(FRAME).tolist(),
    ),
}


@pytest.mark.parametrize(("make", "ask"), RESULTS.values(), ids=RESULTS)
def test_a_pickled_result_names_no_internal_class(make, ask):
    result = make()
    answers = ask(result)
    assert ask(OnlyPublic(io.BytesIO(pickle.dumps(result))).load()) == answers


def test_a_pickle_of_a_later_release_is_refused():
    state = Adjuster(SHARES).fit(FRAME).__getstate__()
    state["_document"]["version"] += 1
    with pytest.raises(reshift.InputError, match="upgrade reshift"):
        Adjuster(SHARES).__setstate__(state)


def test_the_floor_for_zeros_is_saved(tmp_path):
    fitted, *others = twins(Adjuster(BY_STATE).fit(FRAME, by=STATES), tmp_path)
    expected = fitted.transform([[0, 0.5, 0.5]] * 2, by=["n", "s"])
    assert np.min(expected) > 0
    assert all(each.transform([[0, 0.5, 0.5]] * 2, by=["n", "s"]) == expected for each in others)


@pytest.mark.parametrize("order", [["fraud", "ok"], ["ok", "fraud"]])
def test_a_fit_on_one_named_column_finds_it_in_a_later_frame(order, tmp_path):
    both = pd.DataFrame({"fraud": FRAME["a"], "ok": 1 - FRAME["a"]})
    for each in twins(Adjuster(0.1).fit(both["fraud"]), tmp_path):
        assert each.transform(both[order])["fraud"].mean() == pytest.approx(0.1)


@pytest.mark.parametrize("columns", ["no", ["yes", "no"], ["no", "yes"]])
def test_a_calibrator_of_one_column_knows_its_class_inside_an_adjuster(columns):
    both = pd.DataFrame({"yes": FRAME["a"], "no": 1 - FRAME["a"]})
    calibrator = Recalibrator().fit(both["yes"], LABELS == "a")
    given, shares = both[columns], {"yes": 0.4, "no": 0.6}
    expected = reshift.adjust(calibrator.transform(given), shares, loss="brier").to_numpy()
    fitted = Adjuster(shares, loss="brier", calibrator=calibrator)
    assert fitted.fit_transform(given).to_numpy() == pytest.approx(expected)
    assert fitted.transform(given).to_numpy() == pytest.approx(expected)
