"""About to go: nothing warns of exact zeros any more."""

FOR_ROUNDED = ""


def advice_of(correction: object) -> None:
    pass


def warn_of_certainty(*arguments: object, counted: bool = True) -> None:
    pass
