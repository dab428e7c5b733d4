"""The page that reviews a tracked history. It is one file, and needs only matplotlib.

It is built as a tree of elements, so users' text can only ever be text.
"""

import base64
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import matplotlib as mpl
import numpy as np

from reshift.core.calibrate.backtest import Backtest, Gain
from reshift.core.evaluate.losses import BAD_HARM, LOSS_NAMES
from reshift.plots.history import as_png, draw_correction, draw_gains, draw_scored_reliability
from reshift.plots.theme import NARROW, WIDE, Look, looking, new_figure, percent_label

STYLE = Path(__file__).with_name("review.css")
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
LISTED_HARMS, LISTED_PERIODS = 10, 1_000
TITLE = "Did correcting help?"
LOSSES = {"brier": "the squared error of the probabilities", "log": "−log of the true class's probability"}
COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "gain": ("Fall in loss", lambda gain: percent_label(gain, 1)),
    "scored": ("Rows scored", "{:,}".format),
    "loss_before": ("Loss before", "{:.4f}".format),
    "loss_after": ("After", "{:.4f}".format),
    "loss_compared": ("Compared", "{:.4f}".format),
    "labels_known": ("Labels known", "{:,}".format),
}


def history_page(backtest: Backtest, gain: Gain | None, answer: Sequence[str]) -> str:
    """`answer` is the verdict, and then any further sentences."""
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        _tag("link", rel="icon", href="data:,"),
        _tag("title", TITLE),
        _tag("style", STYLE.read_text(encoding="utf-8")),
    )
    body = _tag("body", _tag("h1", TITLE), _tag("p", _tag("b", answer[0]), class_="note"))
    if gain is not None:
        body.extend(_gains(backtest, gain, list(answer[1:])))
    body.extend(_history(backtest))
    return f"<!doctype html>\n{tostring(_tag('html', head, body, lang='en'), 'unicode', method='html')}\n"


def _gains(backtest: Backtest, gain: Gain, sentences: list[str]) -> Iterator[Element]:
    if gain.estimate <= 0:
        sentences.append("This history gives no reason to replace the model's own predictions.")
    elif gain.low <= 0:
        sentences.append("The gain could be chance: more labels would tell.")
    yield _tag("p", " ".join(sentences))
    caption = (
        f"The fall in {LOSS_NAMES[backtest.loss]} on each period's labelled rows, as a share of the loss "
        "without correcting. A period has no bar if none of its rows could be scored, or if no label was known yet."
    )
    yield _figure(partial(draw_gains, backtest=backtest, overall=gain), caption, 2.9)
    gains = backtest.table["gain"]
    if harmed := sorted(backtest.harmed, key=lambda place: gains[place]):
        yield _tag("h2", "Where it harmed")
        badly = (gains[harmed] < BAD_HARM).sum()
        worst = f" These are the worst {LISTED_HARMS}." if len(harmed) > LISTED_HARMS else ""
        share = f"{badly:,} of the {len(harmed):,} harmed periods" if badly else "no period"
        yield _tag("p", f"The loss rose by over {-BAD_HARM:.0%} in {share}.{worst}")
        yield _table(backtest, harmed[:LISTED_HARMS])


def _history(backtest: Backtest) -> Iterator[Element]:
    yield _tag("h2", "How the correction moved")
    which = "" if len(backtest.classes) == 2 else " The classes shown are those that it moved most."
    caption = (
        "The mean prediction before and after correcting, beside the share among the period's labels. Below is the "
        "correction: it multiplies the log probabilities by the scale, and shifts each class by its bias. A scale "
        f"under 1 makes the model less sure. The dotted lines change nothing.{which}"
    )
    yield _figure(partial(draw_correction, backtest=backtest), caption, 5.0, [1.5, 1.1, 0.8])
    if backtest.judged.any():
        yield _tag("h2", "Reliability")
        caption = (
            "The scored rows of the corrected periods. On the diagonal, predictions come true as often as they say."
        )
        yield _figure(partial(draw_scored_reliability, backtest=backtest), caption, 3.7)
    periods = range(len(backtest.period_names))
    title = "Every period" if len(periods) <= LISTED_PERIODS else f"The last {LISTED_PERIODS:,} periods"
    yield _tag("details", _tag("summary", title), _table(backtest, periods[-LISTED_PERIODS:]))
    yield _tag("h2", "How this was measured")
    yield _tag(
        "p",
        "Each period was corrected with only the labels that were known by then, and scored on labels that its "
        f"correction had not seen: {backtest.judged.sum():,} of {len(backtest.labels):,} rows. The loss is the "
        f"{LOSS_NAMES[backtest.loss]}: {LOSSES[backtest.loss]}. The overall gain counts the unlabelled rows too: "
        "their labels are drawn many times from what the known ones say, which gives the interval. Labelled rows must "
        "have been chosen at random.",
    )


def _table(backtest: Backtest, periods: Sequence[int]) -> Element:
    columns = [(head, show, backtest.table[key]) for key, (head, show) in COLUMNS.items() if key in backtest.table]

    def row(period: int) -> Element:
        cells = ("–" if np.isnan(values[period]) else show(values[period]) for _, show, values in columns)
        return _tag("tr", _tag("th", backtest.period_texts[period], scope="row"), *(_tag("td", cell) for cell in cells))

    heads = (_tag("th", head, scope="col") for head in ["Period", *(head for head, _, _ in columns)])
    cells = _tag("table", _tag("thead", _tag("tr", *heads)), _tag("tbody", *map(row, periods)))
    return _tag("div", cells, class_="scroll", tabindex="0")


def _figure(draw: Callable[[Any], None], caption: str, height: float, panels: Sequence[float] = (1,)) -> Element:
    """`panels` are the ratios of their heights."""

    def picture(look: Look) -> str:
        with mpl.rc_context(), looking(look):
            figure, axes = new_figure(WIDE, height, len(panels), height_ratios=panels)
            draw(axes)
            figure.align_ylabels()
            return f"data:image/png;base64,{base64.b64encode(as_png(figure, look.dpi)).decode()}"

    for_phones = _tag("source", media="(max-width: 40rem)", srcset=picture(Look(width=NARROW)))
    image = _tag("img", src=picture(Look()), alt=caption)
    return _tag("figure", _tag("picture", for_phones, image), _tag("figcaption", caption))


def _tag(tag: str, /, *parts: Element | str, **attributes: str) -> Element:
    """With text, or with other elements."""
    element = Element(tag, {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()})
    for part in parts:
        if isinstance(part, str):
            element.text = part
        else:
            element.append(part)
    return element
