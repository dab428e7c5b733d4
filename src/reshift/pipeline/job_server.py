"""Starting jobs from one process that has imported their libraries, which takes longer than most jobs do.

Snakemake starts a script as `python script.py`. `serve_jobs` has job_client.py stand in for that `python`: the client
passes the script to the server, which forks. Each job is still a process of its own, and runs the same script.
"""

import ast
import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

# What a module imports only once it is used.
IMPORTED_LATE = {
    "reshift.pipeline.scripting": ["snakemake.iocontainers", "snakemake.logging"],
    "reshift.core.calibrate.calibrators": ["scipy.optimize"],
    "reshift.pipeline.folds.learners": ["sklearn.ensemble", "sklearn.neural_network", "sklearn.discriminant_analysis"],
    "reshift.pipeline.report.saving": ["matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg"],
}
# The libraries read these when they are imported. Snakemake sets them to a job's threads.
THREADS = dict.fromkeys((f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")), "1")


def serve_jobs() -> list[str]:
    """Start a server that ends with this process, and return the command that sends a script to it.

    That is plain Python where jobs must start the usual way. On other systems than Linux, forking is unsafe.
    """
    if sys.platform != "linux":
        return [sys.executable]
    # Only this user may enter it.
    folder = tempfile.TemporaryDirectory(prefix="reshift-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    address = f"{folder.name}/jobs"
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:
            # Such as an address that is too long.
            return [sys.executable]
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        server = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=os.environ | THREADS
        )
    # This closes the server's input, and waits for it to end.
    atexit.register(server.communicate)
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("job_client.py")), address]


def _serve(listener: socket.socket) -> None:
    """Until the input is closed and the last job has ended."""
    # Ctrl-C is for the jobs, whose ends must still be reported.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    jobs: dict[socket.socket, BaseProcess] = {}
    doors: list[Any] = [listener, sys.stdin]
    while doors or jobs:
        ready = wait([*doors, *jobs, *(job.sentinel for job in jobs.values())])
        for client, job in list(jobs.items()):
            # A client sends nothing after its request, so it is gone.
            if client in ready:
                job.kill()
            if client in ready or job.sentinel in ready:
                job.join()
                with client, suppress(OSError):
                    client.sendall(str(job.exitcode).encode())
                jobs.pop(client).close()
        if sys.stdin in ready:
            doors.clear()
            listener.close()
        elif listener in ready:
            client = listener.accept()[0]
            with client.makefile("rb") as stream:
                request = stream.readline()
            if request.endswith(b"\n"):
                jobs[client] = _start([listener, client, *jobs], **json.loads(request))


def _start(sockets: list[socket.socket], script: str, folder: str, environment: dict[str, str]) -> BaseProcess:
    # Whatever goes wrong here goes wrong in the job too, which then tells of it.
    with suppress(Exception):
        _import_for(Path(folder, script))
    # Else each job's garbage collector would write to all of the shared memory, and so copy it.
    gc.freeze()
    job = get_context("fork").Process(target=_run, args=(sockets, script, folder, environment))
    job.start()
    return job


def _import_for(script: Path) -> None:
    for statement in ast.walk(ast.parse(script.read_bytes())):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            exec(ast.unparse(statement), {})
    for module, names in IMPORTED_LATE.items():
        for name in names if module in sys.modules else []:
            import_module(name)


def _run(sockets: list[socket.socket], script: str, folder: str, environment: dict[str, str]) -> None:
    for inherited in sockets:
        inherited.close()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    # A user's function that draws from NumPy's global generator must not get the same numbers in every job.
    import_module("numpy.random").seed()
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        # As at Python's exit. It stops pools such as joblib's, whose idle workers multiprocessing would wait for.
        threading._shutdown()  # type: ignore[attr-defined]


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    # Taking the libraries apart would only cost time.
    os._exit(0)
