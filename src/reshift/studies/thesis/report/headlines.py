"""The main findings for a newcomer: on the report's first screen, and in the README. All are by Brier score."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from reshift.pipeline.folds.corpus_tasks import corpus_tasks
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, series, tally
from reshift.pipeline.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED
from reshift.studies.thesis.claims import MODERATE_ERROR
from reshift.studies.thesis.filter_sweep import CAPS, NO_CAP
from reshift.studies.thesis.leaderboard import ALL
from reshift.studies.thesis.report.sentences import Parts, by_part, main_verdicts, reversal
from reshift.studies.thesis.sources import CORPORA, THIS_RUN, by_source

# For each main part: its effect in plain words, and what the thesis claims of it.
MAIN_EFFECTS = {
    "I-brier": ("Cases that BGA improves, given shares 4 points off", "over 50%"),
    "F2": ("Its lead over PPA if more than the shares changed", "over 5 points"),
    "G": ("Its gain after the largest such changes, given shares 8 points off", "over 35%"),
    "C-brier": ("Its lead if only the shares changed, given them exactly", "over 0 points"),
    "E2-brier": ("Cases harmed if only the shares changed, given 8 points off", "over 20%"),
}
PLAIN_SHIFTS = {
    "prior": "only the shares changed",
    "covariate": "only the mix of inputs changed (covariate shift)",
    "concept": "only the meaning of the inputs changed (concept shift)",
}
FEWEST_DATASETS = 10
SAID = {HOLDS: "holds", FAILS: "does not hold", INCONCLUSIVE: "is inconclusive"}
RULE = "BGA harms when the shares that you give it are further from the truth than the model's own mean prediction was"


def sources(findings: Results) -> dict[str, Parts]:
    """The parts on all of the run's data, then on each source alone, under the configured choices."""
    claims = findings.table("thesis/claims")
    ours = pd.concat([main_verdicts(findings), claims[claims["reading"].str.startswith("corpus: ")]])
    theirs = [findings.table("heiser2019/claims")] if findings.shows("heiser2019") else []
    tables = by_source(ours.assign(source=ours["corpus"]), *(each.assign(source=each["rows"]) for each in theirs))
    return {name: by_part(rows) for name, rows in ({THIS_RUN: main_verdicts(findings)} | tables).items()}


def kept(findings: Results, unit: str, outcome: str = "kept") -> int:
    counts = findings.table("thesis/counts").set_index(["experiment", "unit", "outcome"])["count"]
    return int(counts.loc["brier", unit, outcome])


def scope(findings: Results) -> str:
    """The data over which the verdicts are pooled, with the main claim's number of datasets."""
    config = findings.config
    datasets = {name: parts["I-brier"]["datasets"] for name, parts in sources(findings).items()}
    origin = "OpenML" if config["source"] == "openml" else "your files"
    if config["source"] == "corpus":
        listed, named = config["corpus"]["corpora"], config["corpus"]["datasets"]
        tasks = corpus_tasks()
        used = {tasks[name].corpus for name in named} | ({"own"} & set(listed)) if named else set(listed)
        origin = series(name for key, name in CORPORA.items() if key in used and datasets.get(name) != 0)
    pooled = datasets[THIS_RUN]
    doubt = "; too few to trust the intervals" if pooled < FEWEST_DATASETS else ""
    return f"{pooled} dataset{'s' * (pooled != 1)} ({origin}{doubt})"


def exception(findings: Results) -> str:
    """The kind of shift under which the main claim fails worst, or "" if BGA helps in most cases of each."""
    rows = findings.table("thesis/leaderboard").query(
        f"loss == 'brier' and adjuster == 'bga-brier' and error == '{MODERATE_ERROR:g}'"
    )
    failing = rows[(rows["shifts"] != ALL) & (rows["harmed"] > 0.5)]
    if failing.empty:
        return ""
    worst = failing.loc[failing["harmed"].idxmax()]
    situation = PLAIN_SHIFTS.get(worst["shifts"], f"the shift is {worst['shifts']}")
    return f"where {situation}, it harms {percent(worst['harmed'], 0)} of cases"


def improved_under(findings: Results, floor: float | None = None, cap: float | None = None) -> float:
    """The main claim's effect with another `floor` or `cap`, on each model's first fold."""
    own = findings.config["filters"]
    floor = own["min_shift"] if floor is None else floor
    cap = min(own["brier"][1], NO_CAP) if cap is None else cap
    swept = findings.table("thesis/swept").set_index(["claim", "floor", "cap"])
    return float(swept["estimate"].loc["I-brier", floor, cap])


def share_kept(findings: Results) -> float:
    return kept(findings, "sets") / max(kept(findings, "sets", "all"), 1)


def what_filters_keep(findings: Results) -> str:
    filters = findings.config["filters"]
    least, most = filters["brier"]
    move = 100 * math.sqrt(filters["min_shift"] / (2 if filters["shift_measure"] == "sum" else 1))
    strict = improved_under(findings, cap=min(CAPS))
    accurate = f", and {percent(strict, 0)} if the squared error must be at most {min(CAPS):g}"
    return (
        f"The filters keep {percent(share_kept(findings), 0)} of the changed test sets, from "
        f"{kept(findings, 'datasets')} of {kept(findings, 'datasets', 'all')} datasets: those with "
        f"{filters['min_rows']} rows or more, a squared error of {least:g} to {most:g}, and shares that moved far "
        f"(with two classes, by {move:.0f} points or more). On a sample, BGA improves "
        f"{percent(improved_under(findings, floor=0), 0)} of cases if small moves count too"
        f"{accurate if math.isfinite(strict) else ''}."
    )


def sides(harm: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of one source's cases: those beyond the rule's line, and those within it."""
    rows = {row["band"]: row for row in harm.to_dict("records")}
    empty = {"points": 0} | dict.fromkeys(["estimate", "low", "high"], math.nan)
    return rows.get("beyond", empty), rows.get("within", empty)


def rule(findings: Results) -> str:
    beyond, within = sides(findings.table("thesis/harm").query("source == 'all'"))
    counted = [
        f"{percent(side['estimate'], digits)} of {side['points']:,} {name}"
        for side, digits, name in ((beyond, 0, "such cases"), (within, 1, "cases with nearer shares"))
        if side["points"]
    ]
    return f"{RULE}: it harms {', and '.join(counted)}."


def answer(findings: Results) -> Iterator[str]:
    """The abstract's claim with its scope, when it fails, and the rest."""
    parts = by_part(main_verdicts(findings))
    main = parts["I-brier"]
    if main["verdict"] == NOT_TESTED:
        yield "The main claim, that the thesis's method BGA helps in most cases, is not tested by this run."
    else:
        but = f"; but {unless}" if (unless := exception(findings)) and main["verdict"] == HOLDS else ""
        yield (
            f"The main claim {SAID[main['verdict']]} on {scope(findings)}: after the data change, the thesis's method "
            f"BGA improves a classifier's probabilities in {percent(main['estimate'], 0)} of cases, "
            f"given new class shares that are 4 percentage points off{but}."
        )
        yield what_filters_keep(findings)
        yield rule(findings)
    fragile = sum(bool(reversal(claim)) for claim in parts.values())
    caveat = f"; other data or other choices than ours can reverse {fragile} of them" if fragile else ""
    yield f"We test the whole thesis in parts: {tally(main_verdicts(findings)).removesuffix('.')}{caveat}."
