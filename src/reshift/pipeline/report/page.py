"""The report as one page that needs no network."""

import base64
import json
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reshift.pipeline.methods.entrants import label_of
from reshift.pipeline.report import brief, formatting
from reshift.pipeline.report.findings import Results


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.astype(object).where(frame.notna(), float("nan")).to_dict("records")


def render(findings: Results) -> str:
    chapters = findings.chapters.values()
    folders = [Path(__file__).with_name("templates"), *(chapter.folder for chapter in chapters)]
    environment = Environment(
        loader=FileSystemLoader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": formatting.number,
        "percent": formatting.percent,
        "span": formatting.span,
        "percent_span": lambda row: formatting.span(row, formatting.percent),
        "whole": formatting.whole,
        "records": _records,
        "label": label_of,
        "image": lambda name: base64.b64encode(findings.image(name)).decode(),
    }
    for chapter in chapters:
        environment.filters.update(chapter.filters)
        environment.globals.update(chapter.names)
    return environment.get_template("page.html").render(
        found=findings,
        config=findings.config,
        config_text="\n".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in findings.config.items()
        ),
        brief=brief,
        tally=formatting.tally,
    )
