"""RTCUR and IRCUR beside the same algorithms in vectorised NumPy, and on inputs of other shapes and types."""

import functools
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from harness import (
    ROOT,
    Array,
    Row,
    expand,
    fitted,
    mode_product,
    peer_seconds,
    planted,
    relative_error,
    save,
    timed_fit,
)

DECAY, TOLERANCE = 0.7, 1e-6


def fibre_estimates(core: Array, factors: list[Array], mode: int, where: Sequence[Array]) -> Array:
    """The model's fibres along a mode, one for each row."""
    first, *rest = (f[i] for f, i in zip(factors[:mode] + factors[mode + 1 :], where, strict=True))
    partial = np.tensordot(first, np.moveaxis(core, mode, -1), 1)
    for rows in rest:
        partial = np.einsum("fa...,fa->f...", partial, rows)
    return np.asarray(partial @ factors[mode].T)


def numpy_rtcur(x: Array, rank: int, threshold: float, oversample: float, chidori: bool, resample: bool) -> None:
    """RTCUR, which on a matrix with Chidori sampling is IRCUR. It never scans x or forms the low-rank part."""
    rng = np.random.default_rng(0)

    def count(available: float) -> int:
        return int(min(available, np.ceil(oversample * rank * np.log(available))))

    def fibres(indices: list[Array], mode: int) -> list[Array]:
        others = [k for k in range(x.ndim) if k != mode]
        if chidori:
            return [grid.ravel() for grid in np.meshgrid(*(indices[k] for k in others), indexing="ij")]
        return [rng.integers(0, x.shape[k], count(x.size / x.shape[mode])) for k in others]

    core, factors = np.zeros((rank,) * x.ndim), [np.zeros((size, rank)) for size in x.shape]
    for step in range(200):
        if resample or step == 0:
            indices = [np.sort(rng.choice(size, count(size), replace=False)) for size in x.shape]
            where = [fibres(indices, k) for k in range(x.ndim)]
            seen = [np.moveaxis(x, k, -1)[tuple(w)] for k, w in enumerate(where)] + [x[np.ix_(*indices)]]
            total = sum(np.vdot(part, part) for part in seen)
        cleaned = [fibre_estimates(core, factors, k, w) for k, w in enumerate(where)]
        cleaned.append(np.ascontiguousarray(expand(core, [f[i] for f, i in zip(factors, indices, strict=True)])))
        error = 0.0
        for part, estimate in zip(seen, cleaned, strict=True):
            residual = part - estimate
            residual *= np.abs(residual) <= threshold
            error += float(np.vdot(residual, residual))
            estimate += residual
        core = cleaned.pop()
        for k, part in enumerate(cleaned):
            cross = part[:, indices[k]]
            values, vectors = np.linalg.eigh(cross.T @ cross)
            factors[k] = part.T @ (cross @ vectors[:, -rank:] / values[-rank:])
            core = mode_product(core, vectors[:, -rank:].T, k)
        threshold *= DECAY
        if error < TOLERANCE**2 * total:
            return


def beside_numpy(rng: np.random.Generator, shape: tuple[int, ...], rank: int, oversample: float) -> Iterator[Row]:
    """Both sides map the same file, and get the same sample size, thresholds and tolerance."""
    x, low = planted(rng, shape, (rank,) * len(shape))
    path, threshold = save(x), float(np.abs(low).max())
    del x
    same = ["--rank", rank, "--oversample", oversample, "--decay", DECAY, "--threshold", threshold, "--tol", TOLERANCE]
    methods = ["ircur"] if len(shape) == 2 else ["rtcur --sampling fiber", "rtcur --sampling chidori"]

    def peer(chidori: bool, resample: bool) -> None:
        numpy_rtcur(np.asarray(np.load(path, mmap_mode="r")), rank, threshold, oversample, chidori, resample)

    for method, resample in product(methods, (False, True)):
        flags = method.split() + ["--resample"] * resample
        ours = timed_fit(path, "--method", *flags, *same, budget=1.2)
        theirs = peer_seconds(functools.partial(peer, "fiber" not in method, resample), 0.5)
        job = f"`{' '.join(flags)}`, {'×'.join(map(str, shape))}, rank {rank}"
        yield ours.row(job, "NumPy", theirs, f"error {relative_error(fitted(), low):.0e}")


def other_inputs(rng: np.random.Generator) -> Iterator[Row]:
    """Default settings, on inputs that differ from the papers'."""
    cube = (200, 200, 200)
    x, low = planted(rng, cube, (3, 3, 3))
    step = np.abs(x).max() / 127
    inputs: list[tuple[str, int, Callable[[], tuple[Array, Array]]]] = [
        ("200³", 3, lambda: (x, low)),
        ("200³, float32", 3, lambda: (x.astype(np.float32), low)),
        ("200³, rounded to uint8", 4, lambda: (np.round(x / step + 128).astype(np.uint8), low / step + 128)),
        ("200³, Fortran order", 3, lambda: (np.asfortranarray(x), low)),
        ("200³", 1, lambda: planted(rng, cube, (1, 1, 1))),
        ("200³", 50, lambda: planted(rng, cube, (50, 50, 50))),
        ("20000×30×20", 3, lambda: planted(rng, (20000, 30, 20), (3, 3, 3))),
        ("25⁵", 2, lambda: planted(rng, (25,) * 5, (2,) * 5)),
    ]
    for name, rank, make in inputs:
        data, truth = make()
        path = save(data)
        for sampling in ("fiber", "chidori"):
            ours = timed_fit(path, "--method", "rtcur", "--sampling", sampling, "--rank", rank, budget=0.3)
            note = f"error {relative_error(fitted(), truth):.0e}"
            yield ours.row(f"`rtcur --sampling {sampling}`, {name}, rank {rank}", note=note)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield from beside_numpy(rng, (400, 400, 400), 3, oversample=3)
    yield from beside_numpy(rng, (4000, 4000), 5, oversample=4)
    yield from other_inputs(rng)
    yield from growth()


def growth() -> Iterator[Row]:
    """Library calls on generated tensors, timed by the Go benchmark BenchmarkGrowth without the time spent reading."""
    command = ["go", "test", "-run", "^$", "-bench", "Growth", "-benchtime", "1x", "."]
    lines = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    first: dict[str, float] = {}
    for name, size, heap, solving in re.findall(r"Growth/(\S+)/d=(\d+).*?(\S+) MB-allocated.*?(\S+) solving-s", lines):
        time, d = float(solving), int(size)
        scaled = time / (d * np.log(d) ** 2)
        ratio = scaled / first.setdefault(name, scaled)
        note = f"{ratio:.2f}× what d log² d predicts; {float(heap):.0f} MB allocated in all"
        yield Row(f"{name}, {d}³, reading aside", time, note=note)
