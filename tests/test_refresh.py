"""The generated parts of the manual, and the examples of the pages about the pipeline."""

import re
import shlex

import pandas as pd
import pytest
import yaml
from snakemake.cli import get_argument_parser, parse_config
from snakemake.utils import update_config

from docs.refresh.blocks import BLOCK, fill_blocks, markdown
from docs.refresh.reference import reference
from docs.refresh.results import TABLES
from reshift.cli.run import _for_snakemake
from reshift.pipeline.configuration import check_config
from reshift.studies.listing import STUDIES
from tests.support.data import ROOT, config

PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def test_the_reference_is_current():
    assert PAGES["reference.md"] == reference(), "run: python3 run.py manual"


def test_every_table_has_a_place_and_every_place_is_filled():
    blocks = [block for page in PAGES.values() for block in BLOCK.finditer(page)]
    assert {block[2] for block in blocks} == set(TABLES) and all(block[0].count("\n") > 3 for block in blocks)


def test_filling_replaces_only_the_block():
    page = "before\n<!-- begin t -->\nold\n<!-- end t -->\nafter\n"
    filled = fill_blocks(page, {"t": lambda: markdown(pd.DataFrame({"a": ["x|y"], "b": ["\\1"]}))})
    assert filled == page.replace("old", "\n| a | b |\n| --- | --- |\n| x\\|y | \\1 |\n")


def test_the_readme_example(capsys):
    code, printed = (
        re.search(rf"```{kind}\n(.*?)```", PAGES["README.md"], re.DOTALL)[1] for kind in ("python", "text")
    )
    exec(code, {})
    assert capsys.readouterr().out == printed


COMMANDS = [
    line for page in PAGES.values() for line in re.findall(r"(?:reshift run|snakemake) ([^`\n]*--config [^`\n]*)", page)
]


@pytest.mark.parametrize("line", [line for line in COMMANDS if "KEY=VALUE" not in line])
def test_a_printed_command_gives_a_valid_config(line):
    options = get_argument_parser().parse_args(_for_snakemake(shlex.split(line, comments=True)))
    values = config()
    update_config(values, parse_config(options.config))
    assert check_config(values, STUDIES) != check_config(config(), STUDIES)


@pytest.mark.parametrize(
    "text", [text for page in PAGES.values() for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)]
)
def test_a_printed_overlay_is_valid(text):
    values = config()
    update_config(values, yaml.safe_load(text))
    assert check_config(values, STUDIES) != check_config(config(), STUDIES)
