"""The library inside a process: threads, signals and forks."""

import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensift

PRELUDE = """
import multiprocessing, os, signal, sys
import numpy as np
import tensift
noise = np.random.default_rng(0).standard_normal((200, 12, 12))
def rank(_=None):
    return tensift.fit(np.ones((9, 9, 9))).rank
"""


def run(script):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script)], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_ctrl_c_stops_a_fit_and_leaves_the_library_usable():
    script = """
        try:
            tensift.fit(noise, 1, "l1-exact", time_limit=1e4, progress=lambda *_: signal.setitimer(0, 0.01))
        except KeyboardInterrupt:
            print(rank())
    """
    relay = "signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))\n"
    assert run(relay + textwrap.dedent(script)) == "(1, 1, 1)"


def test_other_threads_run_during_a_fit():
    ticks, seen, done = [0], [], threading.Event()

    def count():
        while not done.wait(0.001):
            ticks[0] += 1

    counter = threading.Thread(target=count)
    counter.start()
    noise = np.random.default_rng(0).standard_normal((200, 12, 12))
    tensift.fit(noise, 1, "l1-exact", time_limit=0.5, threads=1, progress=lambda *report: seen.append(report))
    done.set()
    counter.join()
    assert ticks[0] > 3 * len(seen) > 0


def test_an_exception_from_progress_ends_the_fit():
    noise = np.random.default_rng(0).standard_normal((200, 12, 12))
    with pytest.raises(ZeroDivisionError):
        tensift.fit(noise, 1, "l1-exact", time_limit=1e4, progress=lambda *_: 1 / 0)


def test_threads_fit_at_once_and_agree(planted):
    with ThreadPoolExecutor(4) as pool:
        cores = list(pool.map(lambda threads: tensift.fit(planted[0], threads=threads).core, [1, 2, 3, 4] * 2))
    assert all(np.array_equal(core, cores[0]) for core in cores)


def test_a_fork_before_the_first_call_works():
    assert run('print(multiprocessing.get_context("fork").Pool(1).apply(rank))') == "(1, 1, 1)"


def test_a_fork_after_it_raises():
    script = """
        result = tensift.fit(np.ones((9, 9, 9)))
        def rank_of_result():
            return result.rank
        pool = multiprocessing.get_context("fork").Pool(1)
        try:
            pool.apply(rank)
        except RuntimeError as problem:
            print("spawn" in str(problem), pool.apply(rank_of_result))
    """
    assert run(script) == "True (1, 1, 1)"


def test_optional_packages_stay_unloaded():
    assert run('rank(); print({"dask", "xarray", "sklearn", "tensorly"} & set(sys.modules))') == "set()"
