"""What the author's rows of 2019 show: their verdicts, and how their code differs from the thesis's description."""

from collections.abc import Iterator

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, tally
from reshift.studies.thesis.heiser2019.authors_rows import SOUND_BRIER
from reshift.studies.thesis.report.sentences import Parts, by_part
from reshift.studies.thesis.sources import SUBSETS


def held(findings: Results) -> Iterator[str]:
    if not findings.shows("thesis"):
        claims = findings.table("heiser2019/claims").query("rows == 'all'")
        yield f"On its author's rows, the thesis is tested in parts: {tally(claims)}"


def claims_on(findings: Results, subset: str) -> Parts:
    claims = findings.table("heiser2019/claims")
    return by_part(claims[claims["rows"] == subset])


def subsets(findings: Results) -> dict[str, Parts]:
    return {title: claims_on(findings, subset) for subset, title in SUBSETS.items()}


def sizes(findings: Results) -> str:
    every, varying, sound = (claims_on(findings, subset)["A"] for subset in ("all", "all varying", "sound"))
    return (
        f"At errors of 0 and above there are {every['points']:,} cases of {every['tasks']} tasks. The "
        f"{sound['points']:,} sound ones are from folds whose Brier score before the shift is at most {SOUND_BRIER}, "
        f"the thesis's own limit. Constant predictors are {every['runs'] - varying['runs']} of the {every['runs']} "
        "runs: no shift moves their mean prediction, so every method returns the given shares."
    )


def differences(findings: Results) -> Iterator[str]:
    """Each was read in the code. The counts say how far the rows bear it out."""
    signs = findings.table("heiser2019/signs").set_index("sign")

    def count(sign: str) -> str:
        return f"{signs.at[sign, 'seen']:,} of {signs.at[sign, 'of']:,}"

    def share(sign: str) -> str:
        return percent(signs.at[sign, "seen"] / max(signs.at[sign, "of"], 1), 0)

    yield (
        "Labels can sit under the wrong column of probabilities, since classes are numbered as they first appear in a "
        f"fold. Before any shift, {count('split_runs')} two-class runs have folds with a Brier score both under "
        f"{SOUND_BRIER} and over 1, and {share('poor_folds')} of all folds are over {SOUND_BRIER}."
    )
    yield (
        f"Prior shift drops rows of the smaller classes. The largest class grows in {share('largest_class_grows')} "
        f"of those sets, and a class is emptied in {share('class_emptied')}."
    )
    yield (
        "Covariate shift sorts by the label, and the feature only decides which end goes. In "
        f"{count('dropped_by_label')} two-class sets, one class loses no row or the other loses all."
    )
    yield (
        "Concept shift relabels the minority first, which changes nothing with two classes until it runs out: "
        f"{count('unshifted')} such sets keep their shares."
    )
    yield (
        "PPA divides by the mean prediction on the shifted rows, as our PPA-mean does. Where the old shares would "
        f"move the predictions the other way, {count('ppa_from_mean')} two-class points follow the mean. "
        f"It ties with BGA-log in {share('tied')} of all rows, which counts against part H1."
    )
