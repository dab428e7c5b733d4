"""Try each of OpenML's routes once, and say which work."""

from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.scripting import run_script
from reshift.pipeline.terminal import tell
from reshift.settings import OpenML
from reshift.sources.openml.steps import check_service


def main(config: dict[str, Any]) -> None:
    settings, failed = OpenML(**config["openml"]), 0
    for check in check_service(settings):
        tell(f"{'ok    ' if check.works else 'FAILED'} {check.route}: {check.detail}")
        failed += not check.works
    if failed:
        raise InputError(f"{failed} of the routes of {settings.server} did not work")


run_script(main, globals()["snakemake"])
