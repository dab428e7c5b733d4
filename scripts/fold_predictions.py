"""Cut one of the user's tables of predictions into folds."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Files
from reshift.sources.files import read_predictions
from reshift.storage.folds import write_dataset


def main(path: Path, folds: Path, files: Files) -> None:
    relative = path.relative_to(Path(str(files.folder)).expanduser())
    write_dataset(folds, read_predictions(relative, files))


run_script(main, globals()["snakemake"])
