"""Whose profile wins in `reshift run`."""

from pathlib import Path

import pytest
from snakemake.cli import parse_args

from reshift.cli.run import _for_snakemake


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)

    def parsed(*arguments, profile=None):
        if profile:
            Path(profile).mkdir(parents=True)
            Path(profile, "config.yaml").write_text("cores: 123\n")
        chosen = parse_args(_for_snakemake(list(arguments)))[1]
        # What the user's profile does not set is still ours.
        assert chosen.rerun_incomplete and chosen.scheduler == "greedy"
        return chosen

    return parsed


@pytest.mark.parametrize("arguments", [["--profile", "mine"], ["--profile=mine"], ["--workflow-profile", "mine"]])
def test_a_named_profile_wins(options, arguments):
    assert options(*arguments, profile="mine").cores == 123


def test_the_folders_own_default_profile_wins(options):
    assert options(profile="profiles/default").cores == 123


def test_the_environments_profile_wins_unless_it_is_switched_off(options, monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "mine")
    assert options(profile="mine").cores == 123 != options("--profile", "none").cores


def test_a_folder_named_default_is_no_profile(options):
    Path("default").mkdir()
    assert options("scores").targets == ["scores"]
