"""The config as the report records it."""

from typing import Any, get_args

from reshift.pipeline.logits import design_of
from reshift.settings import Settings, Study


def provenance(settings: Settings) -> dict[str, Any]:
    """Without the keys that have no part in the results, so that changing those does not rewrite the report."""
    values = settings.model_dump(mode="json")
    values["studies"] = [study for study in get_args(Study) if settings.runs(study)]
    study = settings.label_shift
    values["label_shift"]["designs"] = {name: design_of(study, name).model_dump() for name in study.datasets}
    for key in ("timeout", "tries", "parallel_requests"):
        del values["openml"][key]
    sources = {"corpus", "datasets", "files", "openml"}
    used = {settings.source, *values["studies"]} | ({"corpus"} if settings.source == "datasets" else set())
    return {key: value for key, value in values.items() if key in used or key not in {*sources, *get_args(Study)}}
