"""The reference page, from the docstrings of the public names and from each command's --help."""

import inspect
import os
import re
import subprocess
import sys
import textwrap
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

import reshift

SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Warns):\n((?:(?: {4}.*)?\n)+)", re.MULTILINE)
EXAMPLE = re.compile(r"^>>> .*\n(?:.+\n)*", re.MULTILINE)


def reference() -> str:
    names = sorted({*reshift.__all__, "AdjustedClassifier"}, key=lambda name: (name[0].isupper(), name))
    commands = re.findall(r"^ {4}(\w+)\b", _help(), re.MULTILINE)
    parts = [
        "# Reference",
        "`python3 run.py manual` builds this page from the docstrings and from `--help`.",
        "- Python: "
        + ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
        + "\n- Commands: "
        + ", ".join(f"[`{name}`](#reshift-{name})" for name in commands),
        "## Python",
        *(part for name in names for part in _entry(name, getattr(reshift, name))),
        "## Commands",
        *(f"### reshift {name}\n\n```text\n{_help(name)}```" for name in commands),
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def _help(*command: str) -> str:
    line = [sys.executable, "-m", "reshift", *command, "--help"]
    return subprocess.check_output(line, text=True, env=os.environ | {"COLUMNS": "100", "NO_COLOR": "1"})


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {name}"
    is_made_by_users = not inspect.isclass(thing) or not (
        issubclass(thing, Exception) or "__dataclass_fields__" in vars(thing)
    )
    if is_made_by_users:
        yield _signature(f"reshift.{name}", thing)
    yield _described(thing)
    own_classes = [each for each in getattr(thing, "__mro__", ()) if each.__module__.startswith("reshift.")]
    for method, member in ChainMap(*map(dict, map(vars, own_classes))).items():
        function = getattr(member, "__func__", member)
        if (
            not method.startswith("_")
            and inspect.isfunction(function)
            and function.__doc__
            and "Divergence" not in name
        ):
            yield f"#### {name}.{method}"
            yield _signature(method, function)
            yield _described(function)


def _signature(name: str, thing: Any) -> str:
    signature = inspect.signature(thing)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for key, parameter in signature.parameters.items()
        if key not in ("self", "cls")
    ]
    call = f"{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}"
    return f"```py\n{textwrap.fill(call, 100, subsequent_indent='    ', break_on_hyphens=False)}\n```"


def _described(thing: Any) -> str:
    def as_list(section: re.Match[str]) -> str:
        body = textwrap.dedent(section[2]).strip()
        items = re.sub(r"^([\w, ]+):", r"- `\1`:", body, flags=re.MULTILINE) if re.match(r"[\w, ]+:", body) else body
        return f"**{section[1].replace('Args', 'Arguments')}**\n\n{items}\n\n"

    text = SECTION.sub(as_list, inspect.cleandoc(thing.__doc__ or "") + "\n")
    return EXAMPLE.sub(lambda example: f"```pycon\n{example[0]}```\n", text).strip()
