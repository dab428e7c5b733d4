from dataclasses import asdict

from reshift.core.errors import InputError, look_up
from reshift.pipeline import mends
from reshift.pipeline.configuration import load_settings, try_loading
from reshift.pipeline.fingerprint import PACKAGE, fingerprints
from reshift.pipeline.job_server import serve_jobs
from reshift.pipeline.methods.entries import entries_of, own_entries
from reshift.pipeline.own_code import own_code
from reshift.pipeline.ownership import claim_folder, is_replaced, output_folder, refuse_unrecorded
from reshift.pipeline.terminal import NOTICE
from reshift.pipeline.units import as_inputs, in_batches, stamps
from reshift.studies.listing import STUDIES


def checked(function, *arguments, **options):
    """A fault of the config is told in one line."""
    try:
        return function(*arguments, **options)
    except InputError as error:
        sys.exit(f"{NOTICE}error: {error}")


SETTINGS = checked(load_settings, config, STUDIES, remote=workflow.remote_exec)
# From here on the config is checked, and its values have their types.
config.update(SETTINGS.model_dump(mode="json"))
OUT = output_folder(SETTINGS)
FOLDS = OUT / "folds/{item}.npz"
FIGURE_FORMATS = ("png", "pdf", "svg", "csv")
# A study may keep its script in its own folder.
SCRIPTS = [*BASE.glob("scripts/*.py"), *PACKAGE.glob("studies/**/script.py")]
FINGERPRINTS = checked(fingerprints, SCRIPTS, Path(".snakemake/reshift/fingerprints.json"))
# The studies add to these. By study, the results that the report shows; and the tables that it typesets.
SHOWN = {}
LATEX = []
logger.info(f"Results folder: {OUT}", extra={"event": "results_folder", "folder": str(OUT)})
mends.start_scripts_with([sys.executable])
mends.compare_every_parameter()
mends.on_unrecorded_results(lambda paths: checked(refuse_unrecorded, SETTINGS, paths), lambda: not is_replaced(SETTINGS))


onstart:
    checked(try_loading, SETTINGS)
    if is_replaced(SETTINGS):
        mends.forget_results(workflow, OUT)
    claim_folder(SETTINGS)
    mends.start_scripts_with(serve_jobs())
    mends.drop_idle_limiter(workflow)


wildcard_constraints:
    item=r"[\w-]+",
    adjuster=r"[\w-]+",
    batch=r"\d+",


def job_of(function):
    """As the parameter `job`, it names a script's function, and reruns the rule when code that it can reach changes."""
    return f"{function} {checked(look_up, FINGERPRINTS, function, 'job')}"


def keys(section, *names):
    """Part of a section, so that a change of its other keys does not rerun the rule."""
    return {name: config[section][name] for name in names}


def for_each_item(*patterns):
    """An input function: the patterns for each unit of work. The source's rules define `units`."""
    return lambda wildcards: [str(pattern).replace("{item}", item) for pattern in patterns for item in units()]


def shown(path, category="Tables"):
    """An output that `snakemake --report` holds, under the study whose folder it is in."""
    study = Path(path).relative_to(OUT).parts[0]
    is_study = any(study == each.name for each in STUDIES)
    return report(str(path), category=category, subcategory=study if is_study else "main")


def figure_files(folder, stems):
    """Each figure in three formats, with its numbers beside it."""
    paths = [folder / f"{stem}.{kind}" for stem in stems for kind in FIGURE_FORMATS]
    return [shown(path, "Figures") if path.suffix == ".png" else path for path in paths]


STYLE = keys("figures", "width", "font", "font_size", "dpi")
CROSS_VALIDATION = keys("corpus", "learners", "folds", "min_class_rows", "max_rows")
OWN_ADJUSTERS = own_entries(SETTINGS.scores.adjusters)
SHIFT_CODE = own_code(SETTINGS.shifts.order)


def entries_for(wildcards):
    return [asdict(entry) for entry in OWN_ADJUSTERS[wildcards.adjuster]]


def own_hash(wildcards):
    return own_code(entry.use for entry in OWN_ADJUSTERS[wildcards.adjuster])


def for_its_batch(pattern):
    """As `for_each_item`, for the units of one batch."""
    return lambda wildcards: [str(pattern).replace("{item}", item) for item in in_batches(units())[int(wildcards.batch)]]


def for_each_own_batch(pattern):
    return lambda wildcards: expand(pattern, adjuster=list(OWN_ADJUSTERS), batch=range(len(in_batches(units()))))


def for_each_own(pattern):
    """As `for_each_item`, and for each adjuster of the user's own."""
    return for_each_item(*(str(pattern).replace("{adjuster}", name) for name in OWN_ADJUSTERS))
