"""What the benchmarks share: test problems, timing, and the rows of the table."""

import contextlib
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parent.parent
_scratch = tempfile.TemporaryDirectory(prefix="tensift-bench-")
SCRATCH = Path(_scratch.name)


@dataclass(frozen=True)
class Row:
    """One job, timed in tensift and in its fastest peer in the same run."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""
    peak_bytes: int | None = None


@dataclass(frozen=True)
class Process:
    """A command of tensift's, timed as a whole process."""

    seconds: float
    peak_bytes: int | None
    output: str

    def row(self, job: str, peer: str = "", peer_seconds: float | None = None, note: str = "") -> Row:
        return Row(job, self.seconds, peer, peer_seconds, note, self.peak_bytes)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


@functools.cache
def binary() -> str:
    """The program named by $TENSIFT, or else one built from this checkout."""
    if "TENSIFT" in os.environ:
        return os.environ["TENSIFT"]
    subprocess.run(["go", "build", "-o", SCRATCH / "tensift", "./cmd/tensift"], cwd=ROOT, check=True)
    return str(SCRATCH / "tensift")


def tensift(*args: object) -> str:
    """Runs the command line and returns its output. A failed verdict is not an error here."""
    done = subprocess.run([binary(), *map(str, args)], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def watch(command: Sequence[object]) -> Process:
    """Runs a command once. On Linux it samples the process's own memory, which leaves out the cached input file."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(list(map(str, command)), stdout=output) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError):
                held = re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                peak = max(peak, 1024 * sum(map(int, held)))
            time.sleep(min(0.005, (time.perf_counter() - start) / 50))
        elapsed = time.perf_counter() - start
        if process.returncode not in (0, 3):
            raise RuntimeError(f"{command} failed")
        output.seek(0)
        return Process(elapsed, peak or None, output.read())


def timed(*args: object, budget: float = 1.0) -> Process:
    """Times the command line as seconds() does, and watches its memory during the warm-up."""
    (SCRATCH / "model.npz").unlink(missing_ok=True)
    first = watch([binary(), *args])
    times: list[float] = []
    while len(times) < 15 and first.seconds + sum(times) < budget:
        (SCRATCH / "model.npz").unlink(missing_ok=True)
        times.append(seconds(lambda: tensift(*args), 0))
    return Process(float(np.median(times or [first.seconds])), first.peak_bytes, first.output)


def timed_fit(path: Path, *flags: object, budget: float = 1.0) -> Process:
    """Times fit(). The output is the summary in JSON."""
    return timed("fit", path, "-o", SCRATCH / "model.npz", "--json", *flags, budget=budget)


@functools.cache
def interpreter_seconds() -> float:
    return seconds(lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True))


def beside(job: str, ours: Process, entries: int, peer: str, call_seconds: float, note: str) -> Row:
    """A process beside a peer's call. On a tiny input, where starting is most of a process, the peer starts too."""
    if entries > 1 << 16:
        return ours.row(job, peer, call_seconds, note)
    note += f"; the peer's call alone takes {duration(call_seconds)}"
    return ours.row(job, f"{peer} as a process", interpreter_seconds() + call_seconds, note)


def fit(path: Path, *flags: object) -> dict[str, Any]:
    """A whole process, from file to model. Returns the summary and leaves the model for fitted()."""
    (SCRATCH / "model.npz").unlink(missing_ok=True)
    summary: dict[str, Any] = json.loads(tensift("fit", path, "-o", SCRATCH / "model.npz", "--json", *flags))
    return summary


def fitted() -> Array:
    """The low-rank part of the last fit."""
    with np.load(SCRATCH / "model.npz") as model:
        factors = [model[f"factor_{k}"] for k in range(model["core"].ndim)]
        return (
            expand(model["core"], factors)
            .reshape(model["shape"])
            .transpose(model.get("axis_order", range(len(model["shape"]))))
        )


def save(x: Array, name: str = "x.npy") -> Path:
    np.save(SCRATCH / name, x)
    return SCRATCH / name


def mode_product(x: Array, matrix: Array, mode: int) -> Array:
    return np.moveaxis(np.tensordot(matrix, x, (1, mode)), 0, mode)


def expand(core: Array, factors: Sequence[Array]) -> Array:
    for mode in reversed(range(len(factors))):
        if factors[mode].size:
            core = mode_product(core, factors[mode], mode)
    return core


def planted(
    rng: np.random.Generator,
    shape: Sequence[int],
    rank: Sequence[int],
    outliers: float = 0.1,
    size: float = 1.0,
    noise: float = 0.0,
) -> tuple[Array, Array]:
    """A Gaussian Tucker tensor with outliers uniform within size * mean|L|. Returns it and its low-rank part."""
    factors = [rng.standard_normal(sides) for sides in zip(shape, rank, strict=True)]
    low = np.ascontiguousarray(expand(rng.standard_normal(rank), factors))
    x = low + noise * low.std() * rng.standard_normal(shape) if noise else low.copy()
    hit = rng.random(shape, dtype=np.float32) < outliers
    x[hit] += size * np.abs(low).mean() * rng.uniform(-1, 1, hit.sum())
    return x, low


def relative_error(estimate: Array, truth: Array) -> float:
    return float(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))


def seconds(job: Callable[[], object], budget: float = 1.0) -> float:
    """The median time of up to 15 runs after a warm-up. A job that uses up the budget at once is run only once."""
    times: list[float] = []
    while not times or (len(times) < 16 and sum(times) < budget):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:] or times))


def peer_seconds(job: Callable[[], object], budget: float = 1.0) -> float:
    """The time of a peer at the better of one thread and all. A job of over two seconds gets all."""
    threaded = seconds(job, budget)
    if threaded > 2:
        return threaded
    with threadpool_limits(1):
        return min(threaded, seconds(job, budget))
