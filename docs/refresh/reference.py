"""The reference page, from the docstrings of the public names and from each command's --help."""

import dataclasses
import inspect
import os
import re
import subprocess
import sys
import textwrap
from collections import ChainMap, Counter
from collections.abc import Iterator
from typing import Any

import reshift

SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Warns):\n((?:(?: {4}.*)?\n)+)", re.MULTILINE)
EXAMPLE = re.compile(r"^>>> .*\n(?:.+\n)*", re.MULTILINE)
# An argument in --help, with the deeper lines that continue it.
ARGUMENT = re.compile(r"^  \S.*\n(?: {8,}\S.*\n)*", re.MULTILINE)
EMPTY_HEADING = re.compile(r"^\w.*:\n\n", re.MULTILINE)
OPTIONAL = re.compile(r"\[-(?:[^][]|\[\w+\])*\]")
SHARED_BY = 3


def reference() -> str:
    names = sorted({*reshift.__all__, "AdjustedClassifier"}, key=lambda name: (name[0].isupper(), name))
    commands = re.findall(r"^ {4}(\w+)\b", _help(), re.MULTILINE)
    told: set[str] = set()
    parts = [
        "# Reference",
        "This page is built from the docstrings and from `--help`. An argument or method that recurs stands once.",
        "- Python: "
        + ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
        + "\n- Commands: "
        + ", ".join(f"[`{name}`](#reshift-{name})" for name in commands),
        "## Python",
        *(part for name in names for part in _entry(name, getattr(reshift, name), told)),
        "## Commands",
        *_commands({name: _help(name) for name in commands}),
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def _commands(helps: dict[str, str]) -> Iterator[str]:
    uses = Counter(argument for text in helps.values() for argument in ARGUMENT.findall(text))
    shared = [argument for argument, count in uses.items() if count >= SHARED_BY]
    yield "Several commands share these arguments:"
    yield f"```text\n{''.join(shared)}```"
    for name, text in helps.items():
        usage, _, rest = text.partition("\n\n")
        own = EMPTY_HEADING.sub("", ARGUMENT.sub(lambda found: "" if found[0] in shared else found[0], rest))
        yield f"### reshift {name}"
        if borrowed := [argument.split()[0].rstrip(",") for argument in shared if argument in rest]:
            usage = " ".join(OPTIONAL.sub("", usage).split()) + " [options]"
            own += "\n" + textwrap.fill(f"shared: {' '.join(borrowed)}", 100, break_on_hyphens=False) + "\n"
        yield f"```text\n{usage}\n\n{own}```"


def _help(*command: str) -> str:
    line = [sys.executable, "-m", "reshift", *command, "--help"]
    return subprocess.check_output(line, text=True, env=os.environ | {"COLUMNS": "100", "NO_COLOR": "1"})


def _entry(name: str, thing: Any, told: set[str]) -> Iterator[str]:
    yield f"### {name}"
    is_result = dataclasses.is_dataclass(thing) and not hasattr(thing, "fit")
    if not is_result and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield _signature(f"reshift.{name}", thing)
    yield _described(thing, told)
    methods = _methods(thing)
    if repeated := [f"`{method}`" for method, function in methods.items() if function.__qualname__ in told]:
        yield f"It also has {', '.join(repeated)}, as above."
    for method, function in methods.items():
        if function.__qualname__ not in told:
            told.add(function.__qualname__)
            yield _signature(f"{name}.{method}", function)
            yield _described(function, told)


def _methods(thing: Any) -> dict[str, Any]:
    own_classes = [each for each in getattr(thing, "__mro__", ()) if each.__module__.startswith("reshift.")]
    if any("Divergence" in each.__name__ for each in own_classes):
        return {}
    members = ChainMap(*map(dict, map(vars, own_classes)))
    functions = {name: getattr(member, "__func__", member) for name, member in members.items()}
    return {
        name: function
        for name, function in functions.items()
        if not name.startswith("_") and inspect.isfunction(function) and function.__doc__
    }


def _signature(name: str, thing: Any) -> str:
    signature = inspect.signature(thing)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for key, parameter in signature.parameters.items()
        if key not in ("self", "cls")
    ]
    call = f"{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}"
    return f"```py\n{textwrap.fill(call, 100, subsequent_indent='    ', break_on_hyphens=False)}\n```"


def _described(thing: Any, told: set[str]) -> str:
    def as_list(section: re.Match[str]) -> str:
        body = textwrap.dedent(section[2]).strip()
        items = re.split(r"\n(?=\w+:)", body)
        if section[1] == "Args":
            items = [item for item in items if item not in told]
            told.update(items)
        listed = "\n".join(re.sub(r"^(\w+):", r"- `\1`:", item) for item in items)
        return f"**{section[1].replace('Args', 'Arguments')}**\n\n{listed}\n\n" if items else ""

    text = SECTION.sub(as_list, inspect.cleandoc(thing.__doc__ or "") + "\n")
    return EXAMPLE.sub(lambda example: f"```pycon\n{example[0]}```\n", text).strip()
