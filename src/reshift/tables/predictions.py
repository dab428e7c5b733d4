"""A table lacks the column of a class."""

from reshift.core.errors import InputError


class NoColumnError(InputError):
    def __init__(self, message: str, missing: str) -> None:
        super().__init__(message)
        self.missing = missing
