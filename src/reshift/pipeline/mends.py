"""What Snakemake does wrong for us, and has no option for. Only this file leans on its inner workings."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.dag import DAG
from snakemake.io import IOFile
from snakemake.persistence import PersistenceBase
from snakemake.script import PythonScript
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor  # type: ignore[import-untyped]

_execute_cmd, _check_jobs = PythonScript._execute_cmd, DAG.check_jobs
_python_on_a_cluster = RemoteExecutor.get_python_executable
# Snakemake's default, as jobs and seconds.
USUAL_RATE = (100, 1)


def start_scripts_with(command: list[str]) -> None:
    """In place of this Python, whose path Snakemake leaves unquoted, though it may hold a space."""

    def execute(script: PythonScript, line: str, **values: Any) -> Any:
        if values.get("py_exec") == sys.executable:
            values["py_exec"] = shlex.join(command)
        return _execute_cmd(script, line, **values)

    PythonScript._execute_cmd = execute
    RemoteExecutor.get_python_executable = lambda executor: shlex.quote(_python_on_a_cluster(executor))


def compare_every_parameter() -> None:
    """Looking for changes, Snakemake passes over all but plain data, and so over a record such as a dataclass."""
    PersistenceBase._serialize_param = staticmethod(repr)


def on_unrecorded_results(refuse: Callable[[list[str]], None], trusts_records: Callable[[], bool]) -> None:
    """Before a run keeps results whose making it has no record of. Snakemake would take them for up to date."""

    async def check_jobs(dag: DAG) -> None:
        await _check_jobs(dag)
        is_run = dag.workflow.executor_plugin is not None and dag.workflow.is_main_process
        kept = [job for job in dag.jobs if not dag.needrun(job) and not dag.finished(job)] if is_run else []
        trusted = trusts_records()
        unrecorded = [path for job in kept if dag.reason(job).no_metadata or not trusted for path in job.output]
        if found := sorted(path for path in unrecorded if Path(path).exists()):
            refuse(found)

    DAG.check_jobs = check_jobs


def forget_results(workflow: Any, folder: Path) -> None:
    for path in folder.rglob("*"):
        workflow.persistence.cleanup_metadata(IOFile(str(path)))


def drop_idle_limiter(workflow: Any) -> None:
    """Each finished job leaves it one more timer, which after some hundred jobs takes half of a core.

    One machine never starts jobs at the usual limit. A limit that the user set stays.
    """
    rate = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and rate and (rate.max_jobs, rate.timespan) == USUAL_RATE:
        workflow.scheduler.job_rate_limiter = None
