"""The guard that keeps a spreadsheet from running text in a CSV file as a formula."""

import re

# Arrow reads these patterns too, so they look neither ahead nor behind.
FORMULA_START = r"^[=+@\t\r-]"
NEGATIVE_NUMBER = r"^-[0-9.]+([eE][+-]?[0-9]+)?$"
GUARD = "'"


def guarded(text: str) -> str:
    return GUARD + text if re.match(FORMULA_START, text) and not re.fullmatch(NEGATIVE_NUMBER, text) else text
