import os
import signal
import threading
import time

import pytest
from threadpoolctl import threadpool_limits

from reshift.core import blocks
from reshift.core.caching import cached_property

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


def passes_in_a_child(check):
    if (child := os.fork()) == 0:
        signal.alarm(5)
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_a_child_does_not_wait_for_a_property_that_another_thread_was_computing():
    started, done = threading.Event(), threading.Event()

    class Slow:
        @cached_property
        def value(self):
            if threading.current_thread().name == "other":
                started.set()
                done.wait()
            return 1

    threading.Thread(target=lambda: Slow().value, name="other").start()
    started.wait()
    passed = passes_in_a_child(lambda: Slow().value == 1)
    done.set()
    assert passed


def test_a_child_keeps_the_threads_of_blas():
    def threads():
        return [library.num_threads for library in blocks._blas().lib_controllers]

    started = threading.Event()
    with threadpool_limits(2):
        before = threads()
        other = threading.Thread(target=blocks.each, args=(lambda _: started.set() or time.sleep(0.03), range(4)))
        other.start()
        started.wait()
        assert passes_in_a_child(lambda: threads() == before)
        other.join()
