import re

import pytest

from reshift.core.errors import InputError
from reshift.pipeline.configuration import check_config
from reshift.pipeline.ownership import claim_folder, output_folder
from reshift.pipeline.schema import Section
from reshift.pipeline.study import Study
from reshift.pipeline.units import corpus_units, own_tables
from reshift.studies.listing import STUDIES
from reshift.studies.thesis.study import corpora_of
from tests.support.data import config, load_settings, settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sede": 1}, "key sede is unknown; did you mean 'seed'?"),
        ({"filters": {"min_row": 1}}, "key filters.min_row is unknown; did you mean 'min_rows'?"),
        ({"shifts": {"rates": [0.1, 1.5]}}, "key shifts.rates: Input should be less than 1 (got 1.5)"),
        ({"shifts": {"rates": [0.1, 0.1]}}, "key shifts.rates: a value appears twice"),
        ({"shifts": {"combinations": ["prior+concpt"]}}, "key shifts.combinations: 'concpt' is unknown"),
        ({"shifts": {"combinations": ["prior+concept", "concept+prior"]}}, "appears twice"),
        ({"filters": {"brier": [0.5, 0.02]}}, "key filters.brier: give the lower limit first"),
        ({"corpus": {"datasets": ["AER/HDMA"]}}, "did you mean 'AER/HMDA'?"),
        ({"source": "opeml"}, "key source: 'opeml' is unknown"),
        ({"scores": {"adjusters": ["bga-lgo"]}}, "key scores.adjusters: 'bga-lgo' is unknown; did you mean 'bga-log'?"),
        ({"scores": {"adjusters": ["none.py:mine"]}}, "key scores.adjusters: there is no file none.py"),
        ({"scores": {"adjusters": ["my.py"]}}, "name the function too"),
        ({"scores": {"adjusters": ["my.py:ppa"]}}, "the name 'ppa' is taken"),
        ({"scores": {"adjusters": ["a.py:mine", "b.py:mine"]}}, "the name 'mine' is taken"),
        ({"scores": {"adjusters": [{"use": "ppa", "with": {"tolerance": 0.1}}]}}, "ppa takes no settings"),
        ({"scores": {"adjusters": [{"use": "bga-log", "with": {"tolerence": 0.1}}]}}, "did you mean 'tolerance'?"),
        ({"scores": {"adjusters": [{"use": "bga-log", "with": {"tolerance": [0.1, 4]}}]}}, "a number from 0 to"),
        ({"scores": {"adjusters": [{"use": "bga-log", "with": {"tolerance": [0.1, "0.1"]}}]}}, "appears twice"),
        ({"scores": {"adjusters": [{"use": "bga-log", "with": {"tolerance": []}}]}}, "a plain name and a value"),
        ({"scores": {"adjusters": [{"use": "bga-log", "tolerance": 0.1}]}}, "or in the form {use"),
        ({"scores": {"adjusters": [{"use": "my.py:f", "with": dict.fromkeys("abcdefghi", [1] * 9)}]}}, "over 100"),
        ({"scores": {"adjusters": [{"use": "none.py:f", "with": {"a": 1}}]}}, "there is no file none.py"),
        ({"figures": {"pairs": [["ppa", "mine"]]}}, "key figures.pairs: 'mine' is unknown"),
        ({"label_shift": {"logits": {"mine": {"validation": "a", "tset": "b"}}}}, "did you mean 'test'?"),
        ({"source": "openml", "openml": {"manifest": "none.json"}}, "key openml.manifest: there is no file"),
        ({"output": "a{b}"}, "key output"),
        ({"output": "a<b>"}, "key output"),
        (
            {"label_shift": {"designs": {"digits": {"size": [5]}}}},
            "key label_shift.designs.digits.size is unknown; did you mean 'sizes'?",
        ),
    ],
)
def test_a_bad_key_is_named(changes, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESHIFT_CONFIG", "")
    with pytest.raises(InputError, match=re.escape(message)):
        load_settings(config(**changes))


def test_two_pairs_may_not_share_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text("def mine(probs, prior, source_prior, rule):\n    return probs\n")
    scores = {"adjusters": [{"use": "my.py:mine", "with": {"rule": ["a<b", "a>b"]}}]}
    less, more = ["mine(rule=a<b)", "ppa"], ["mine(rule=a>b)", "ppa"]
    assert len(load_settings(config(scores=scores, figures={"pairs": [less]})).figures.pairs) == 1
    with pytest.raises(InputError, match="two pairs would share a file"):
        load_settings(config(scores=scores, figures={"pairs": [less, more]}))


def test_nested_values_from_the_command_line_arrive_as_text():
    chosen = settings(filters={"min_rows": "50"}, shifts={"rates": ["0.5"]}, files={"fold": "null"})
    assert (chosen.filters.min_rows, chosen.shifts.rates, chosen.files.fold) == (50, [0.5], None)


def test_the_thesis_adjusters_always_run():
    assert settings(scores={"adjusters": ["uga"]}).scores.adjusters == ["bga-brier", "bga-log", "ppa", "uga"]


def test_a_new_study_needs_no_entry_in_the_config_file():
    class Dice(Section):
        throws: int = 10
        sides: int = 6

    class DiceStudy(Study):
        name, sections = "dice", {"dice": Dice}

    plain, changed = (check_config(config() | own, (*STUDIES, DiceStudy)) for own in ({}, {"dice": {"sides": "8"}}))
    assert (plain.dice, changed.dice) == (Dice(), Dice(throws=10, sides=8))
    assert plain.runs("dice") and plain.runs("thesis") and not plain.runs("heiser2019")


def test_a_key_selects_the_corpora():
    assert {name: len(tasks) for name, tasks in corpora_of(settings()).items()} == {"rdatasets": 54, "uci": 13}
    former = settings(corpus={"corpora": ["rdatasets"]})
    assert len(corpus_units(former.corpus)) == 54 and corpora_of(former) == {}


def test_own_tables_join_the_corpus_as_a_corpus_of_their_own(tmp_path):
    (tmp_path / "churn.csv").touch()
    joined, alone = (
        settings(corpus={"corpora": corpora}, datasets={"folder": str(tmp_path)})
        for corpora in (["uci", "own"], ["own"])
    )
    assert corpora_of(joined)["own"] == ["own/churn.csv"] and len(corpora_of(joined)["uci"]) == 13
    assert corpus_units(alone.corpus) == {} and len(own_tables(alone)) == 1
    assert own_tables(settings(datasets={"folder": str(tmp_path)})) == {}
    assert [each.on_own_data_alone for each in (joined, alone, settings(source="files"))] == [False, True, True]


def test_a_folder_of_tables(tmp_path):
    for name in ("a.CSV", "b.csv.gz", "notes.txt", ".hidden.csv", "~$c.xlsx"):
        (tmp_path / name).touch()
    tables = own_tables(settings(source="files", files={"folder": str(tmp_path)}))
    assert [table.path.name for table in tables.values()] == ["a.CSV", "b.csv.gz"]
    with pytest.raises(InputError, match=r"config key files\.folder: this source needs a folder"):
        own_tables(settings(source="files"))


def test_a_folder_keeps_to_its_source_and_a_cluster_job_to_its_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESHIFT_CONFIG", "")
    assert output_folder(settings(source="openml")).as_posix() == "results/openml"
    claim_folder(load_settings(config()))
    assert load_settings(config(seed=5), remote=True).seed == 2018
    with pytest.raises(InputError, match="holds results of the source 'corpus'"):
        load_settings(config(source="openml", output="results"))
