"""What a heading says of the unit of the shares under it."""

import re

_MULTIPLES = {None: 1, "k": 1000, "thousand": 1000, "mille": 1000, "lakh": 100_000, "million": 1_000_000}
_IN_BRACKETS = re.compile(r"[(\[]\s*(in )?([%％]|percent|per cent|pct)\s*[)\]]", re.IGNORECASE)
_PER_SO_MANY = re.compile(
    r"(?:(?<![a-z])per|(?<!\d)/)[ _]?(?=1|thousand|mill|lakh)"
    r"(1(?:[,._ ]?0)*)?[ _]?(k|thousand|mille|lakh|million)?(?![\w.])",
    re.IGNORECASE,
)
# A sign that follows a digit belongs to that number, as in "over 50%".
_PERCENT = re.compile(r"(?<!\d)[%％]|(?<![a-z])(per ?cent(age)?|pct|perc)(?![a-z])", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"pro[cz]ent|p[eo]u?rcent|pct|(?<![a-z])(per|pro|pour|por|je|rate)[ _]?10", re.IGNORECASE)


def whole_in(heading: str) -> int | None:
    """What the numbers are out of, where the heading leaves no doubt: 100 for "rate (%)"."""
    if "‰" in heading:
        return 1000
    if per := _PER_SO_MANY.search(heading):
        return int(re.sub(r"\D", "", per[1] or "1")) * _MULTIPLES[per[2] and per[2].lower()]
    return 100 if _IN_BRACKETS.search(heading) else None


def says_percent(heading: str) -> bool:
    """A heading such as `pct_yes` stands over fractions as often as over percentages."""
    return bool(_PERCENT.search(heading))


def hints_at_unit(heading: str) -> bool:
    return bool(whole_in(heading) or says_percent(heading) or _OTHER_UNIT.search(heading))


def without_unit(heading: str) -> str:
    for unit in (_IN_BRACKETS, _PER_SO_MANY, _PERCENT):
        heading = unit.sub("", heading)
    return heading.strip(" _()[]‰")
