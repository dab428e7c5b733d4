"""The test vectors of the manual hold, and speak of the keys that we really write."""

import json
import re

import numpy as np
import pytest

import reshift
from tests.support.data import ROOT

PAGE = (ROOT / "docs/other-languages.md").read_text(encoding="utf-8")
VECTORS = [json.loads(line) for line in re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)[0].splitlines()]


def with_fit(step, count):
    """The page leaves out what applying a step does not need."""
    if step["kind"] == "rescaling":
        return step | {"fit": {"label_counts": [1] * count}}
    even = [np.full(np.shape(each["multipliers"]), 1 / count).tolist() for each in step["groupings"]]
    fit = {"method": "bga", "shares": [{"lower": each, "upper": each} for each in even], "disagreement": 0}
    return step | {"fit": fit | {"source_prior": None, "tolerance": None, "guarantee": None}}


@pytest.mark.parametrize("vector", VECTORS, ids=range(len(VECTORS)))
def test_a_vector(vector, tmp_path):
    count = max(len(vector["rows"][0]), 2)
    content = {"format": "reshift-correction", "version": 2, "classes": None, "columns": None, "column": None}
    content |= {"logits": vector["logits"], "unknown": vector["unknown"], "one_column": len(vector["rows"][0]) == 1}
    path = tmp_path / "model.json"
    path.write_text(json.dumps(content | {"steps": [with_fit(step, count) for step in vector["steps"]]}))
    fitted = reshift.load(path)
    results = fitted.transform(np.array(vector["rows"], float), by=vector.get("groups"))
    assert results == pytest.approx(np.array(vector["results"]), abs=1e-9)

    fitted.save(path)
    saved = json.loads(path.read_text())
    assert [{key: step[key] for key in step if key != "fit"} for step in saved["steps"]] == vector["steps"]
    assert all(f"`{key}`" in PAGE or f'`"{key}"' in PAGE for key in saved)
