"""Refresh the manual: its reference from the code, and its results from a run of workflow/published.yaml."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from docs.refresh.blocks import fill_blocks
from docs.refresh.pictures import layers_graph, rules_graph
from docs.refresh.reference import reference
from docs.refresh.results import result_blocks
from reshift.pipeline.configuration import check_config
from reshift.pipeline.provenance import provenance
from reshift.pipeline.report.findings import Results
from reshift.storage.atomic import write_bytes
from reshift.studies.listing import STUDIES

DOCS = Path(__file__).parents[1]
ROOT = DOCS.parent
FIGURES = {
    "figure_21.png": "figures/figure_21.png",
    "harm.png": "figures/harm.png",
    "filters.png": "figures/filters.png",
    "choices.png": "figures/choices.png",
    "natural.png": "natural/figures/by_knowledge_brier.png",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "results")
    results = parser.parse_args().results
    write_bytes(DOCS / "reference.md", reference().encode())

    if shutil.which("dot"):
        for name, graph in (("rules", rules_graph(ROOT)), ("layers", layers_graph())):
            write_bytes(DOCS / f"{name}.png", subprocess.check_output(["dot", "-Tpng"], input=graph.encode()))
    else:
        print("The pictures of the rules and the layers are left as they are: they need Graphviz.", file=sys.stderr)

    if not (results / "report.html").exists() or not (results / "heiser2019/claims.parquet").exists():
        sys.exit(
            f"The reference is refreshed. The results need a finished run of workflow/published.yaml in {results}."
        )
    config: dict[str, Any] = {}
    for name in ("config.yaml", "workflow/published.yaml"):
        update_config(config, yaml.safe_load((ROOT / name).read_text(encoding="utf-8")))
    findings = Results(provenance(check_config(config, STUDIES)), results, results.rglob("*.*"), STUDIES)
    blocks = result_blocks(findings)
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        write_bytes(page, fill_blocks(page.read_text(encoding="utf-8"), blocks).encode())
    for name, source in FIGURES.items():
        write_bytes(DOCS / name, (results / source).read_bytes())


main()
