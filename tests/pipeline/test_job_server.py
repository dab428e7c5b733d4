"""Jobs that start from the warm server behave as those that start by themselves."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support.pipeline import environment

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the server runs on Linux alone"),
    pytest.mark.xdist_group("job server"),
]
HOST = "import shlex, reshift.pipeline.job_server as s; print(shlex.join(s.serve_jobs()), flush=True); input()"
IS_WARM = "import sys; sys.exit(7 if 'multiprocessing' in sys.modules else 8)"


@pytest.fixture(scope="module")
def redirection():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOST], env=environment(), **pipes) as host:
        yield host.stdout.readline().strip()
        host.communicate("\n", timeout=30)


@pytest.fixture
def start(redirection, tmp_path):
    def started(code, threads="1", line=redirection):
        (tmp_path / ".snakemake/scripts").mkdir(parents=True, exist_ok=True)
        (tmp_path / ".snakemake/scripts/job.py").write_text(code)
        command = [shutil.which("bash"), "-c", f"{line} .snakemake/scripts/job.py"]
        variables = environment() | {"OMP_NUM_THREADS": threads, "WORD": "own"}
        return subprocess.Popen(command, cwd=tmp_path, env=variables, start_new_session=True)

    return started


@pytest.mark.parametrize(
    ("code", "status"),
    [("", 0), (IS_WARM, 7), ("import not_there", 1), ("not python", 1), ("import os; os.kill(os.getpid(), 9)", 137)],
)
def test_a_job_ends_with_its_own_status(start, code, status):
    assert start(code).wait() == status


def test_with_more_threads_or_no_server_a_job_starts_by_itself(start, redirection):
    assert start(IS_WARM, threads="2").wait() == 8
    assert start(IS_WARM, line=redirection.replace("/jobs", "/gone")).wait() == 8


def test_each_job_has_its_own_folder_environment_and_random_numbers(start, tmp_path):
    code = "import os, numpy.random as r\nwith open('said', 'a') as f: print(os.environ['WORD'], r.random(), file=f)"
    assert [start(code).wait() for _ in range(2)] == [0, 0]
    first, second = (tmp_path / "said").read_text().splitlines()
    assert first.startswith("own 0.") and first != second


def test_a_job_does_not_wait_for_joblibs_idle_workers(start):
    code = "import joblib\nassert joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)) == [1, 2]"
    # They would idle for 300 seconds.
    assert start(code).wait(timeout=200) == 0


def test_a_job_ends_when_its_starter_is_killed(start, tmp_path):
    starter = start("import os, time\nos.symlink(f'/proc/{os.getpid()}', 'job')\ntime.sleep(60)")

    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    wait_until((tmp_path / "job").exists)
    os.killpg(starter.pid, signal.SIGKILL)
    starter.wait()
    wait_until(lambda: not (tmp_path / "job").exists())
