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
from reshift.pipeline.report.tally import tally
from reshift.studies.label_shift import report as label_shift
from reshift.studies.label_shift.names import cell_name, method_name
from reshift.studies.natural import report as natural
from reshift.studies.thesis.heiser2019 import report as heiser2019
from reshift.studies.thesis.reductions import LOSS_NAMES
from reshift.studies.thesis.report import captions, effects, headlines, leaderboard, sentences, tables
from reshift.studies.thesis.robustness import report as robustness


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.astype(object).where(frame.notna(), float("nan")).to_dict("records")


def render(findings: Results) -> str:
    folders = [each.TEMPLATE.parent for each in (sentences, heiser2019, robustness, label_shift, natural)]
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), *folders]),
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
        "effect": effects.effect,
        "reversal": effects.reversal,
        "records": _records,
        "method": method_name,
        "label": label_of,
        "reading_name": effects.reading_name,
        "image": lambda name: base64.b64encode(findings.image(name)).decode(),
    }
    return environment.get_template("page.html").render(
        found=findings,
        config=findings.config,
        config_text="\n".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in findings.config.items()
        ),
        brief=brief,
        headlines=headlines,
        heiser2019=heiser2019,
        label_shift=label_shift,
        leaderboard=leaderboard,
        natural=natural,
        robustness=robustness,
        tally=tally,
        say=sentences,
        tables=tables,
        captions=captions,
        cell_name=cell_name,
        loss_names=LOSS_NAMES,
    )
