"""Marked places in a page, and tables as Markdown."""

import re
from collections.abc import Callable, Mapping

import pandas as pd

BLOCK = re.compile(r"(<!-- begin (\w+) -->\n).*?(<!-- end \2 -->)", re.DOTALL)


def fill_blocks(page: str, blocks: Mapping[str, Callable[[], str]]) -> str:
    return BLOCK.sub(lambda block: f"{block[1]}\n{blocks[block[2]]()}\n\n{block[3]}", page)


def markdown(table: pd.DataFrame) -> str:
    """A table of one column is a list."""
    if len(table.columns) == 1:
        return "\n".join(f"- {line}" for line in table.iloc[:, 0])
    rows = [list(table.columns), ["---"] * len(table.columns), *table.to_numpy().tolist()]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |" for row in rows)
