"""Running the real pipeline from tests."""

import os
import re
import subprocess
import sys
from collections import Counter

import pandas as pd
import yaml

from tests.support.data import ROOT


def environment(python=sys.executable):
    """Another Python than this one has its own reshift."""
    sources = str(ROOT / "src") if python == sys.executable else ""
    return os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONPATH": sources}


def command(folder, *arguments, python=sys.executable, **overlay):
    (folder / "overlay.yaml").write_text(yaml.safe_dump(overlay or {"source": "corpus"}))
    return [str(python), "-m", "reshift", "run", *arguments, "--quick", "--configfile", "overlay.yaml"]


def run(folder, *arguments, fails=False, **options):
    variables = environment(options.get("python", sys.executable))
    done = subprocess.run(
        command(folder, *arguments, **options), cwd=folder, env=variables, capture_output=True, text=True
    )
    said = done.stdout + done.stderr
    assert (done.returncode != 0) == fails, said[-4000:]
    return said


def planned(folder, *arguments, **options):
    """How many jobs of each rule a run would start, the targets left out."""
    jobs = Counter(
        re.findall(
            r"^(?:local)?(?:rule|checkpoint) (\w+):",
            run(folder, *arguments, "-n", "--quiet", "host", **options),
            re.MULTILINE,
        )
    )
    return {rule: count for rule, count in jobs.items() if rule not in ("all", "folds", "shifts", "scores", "figures")}


def tables(results):
    found = {path.relative_to(results): pd.read_parquet(path) for path in results.rglob("*.parquet")}
    assert found
    return found


def assert_same_tables(results, expected):
    own, others = tables(results), tables(expected)
    assert own.keys() == others.keys()
    for name, table in own.items():
        pd.testing.assert_frame_equal(table, others[name], check_exact=True, obj=str(name))
