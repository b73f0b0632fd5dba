"""Calls from Python on arrays in memory. The package must be installed."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import tensift
from harness import Array, Row, expand, mode_product, peer_seconds, planted, relative_error, seconds


def numpy_rtcur(
    x: Array, rank: int, threshold: float, oversample: float, decay: float, tol: float
) -> tuple[Array, list[Array]]:
    """RTCUR with fixed Fiber sampling, for three axes. It never scans x. Returns the core and the factors."""
    rng = np.random.default_rng(0)
    rows = [np.sort(rng.choice(d, math.ceil(oversample * rank * math.log(d)), replace=False)) for d in x.shape]
    others = [(1, 2), (0, 2), (0, 1)]
    counts = [math.ceil(oversample * rank * math.log(x.size / d)) for d in x.shape]
    places = [[rng.integers(x.shape[j], size=n) for j in axes] for axes, n in zip(others, counts, strict=True)]
    samples = [np.moveaxis(x, k, 2)[i, j] for k, (i, j) in enumerate(places)] + [x[np.ix_(*rows)]]
    goal = tol**2 * sum(np.vdot(sample, sample) for sample in samples)
    core, factors = np.zeros((rank,) * 3), [np.zeros((d, rank)) for d in x.shape]
    for step in range(200):
        cleaned = []
        for k, ((a, b), (i, j)) in enumerate(zip(others, places, strict=True)):
            pairs = (factors[a][i][:, :, None] * factors[b][j][:, None, :]).reshape(len(i), -1)
            cleaned.append(pairs @ np.moveaxis(core, k, 2).reshape(-1, rank) @ factors[k].T)
        cleaned.append(np.ascontiguousarray(expand(core, [f[i] for f, i in zip(factors, rows, strict=True)])))
        misfit = 0.0
        for sample, low in zip(samples, cleaned, strict=True):
            inliers = sample - low
            inliers *= np.abs(inliers) <= threshold * decay**step
            low += inliers
            misfit += float(np.vdot(inliers, inliers))
        core = cleaned[3]
        for k in range(3):
            crossing = cleaned[k][:, rows[k]]
            squares, right = np.linalg.eigh(crossing.T @ crossing)
            factors[k] = cleaned[k].T @ (crossing @ (right[:, -rank:] / squares[-rank:]))
            core = mode_product(core, right[:, -rank:].T, k)
        if misfit < goal:
            break
    return core, factors


def overhead(x: Array, method: str) -> Row:
    """The summary's seconds are Go's own time for the same call."""
    inside: list[float] = []
    whole = float(
        np.median([seconds(lambda: inside.append(tensift.fit(x, 2, method).summary["seconds"])) for _ in range(20)])
    )
    return Row(f"{method}, 10³, rank 2", whole, note=f"{1000 * (whole - np.median(inside)):.2f} ms more than in Go")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    x, low = planted(rng, (400, 400, 400), (3, 3, 3))
    settings = {"threshold": np.abs(low).max(), "oversample": 3, "decay": 0.7, "tol": 1e-6}
    peer = partial(numpy_rtcur, x, 3, **settings)
    peer_time, peer_error = peer_seconds(peer), relative_error(expand(*peer()), low)
    for job, run in [
        ("rtcur, fixed Fiber, 400³, rank 3", partial(tensift.fit, x, 3, "rtcur", **settings)),
        ("auto, 400³, rank 3", partial(tensift.fit, x, 3)),
    ]:
        note = f"error {relative_error(run().low_rank(), low):.0e}, against {peer_error:.0e}"
        yield Row(job, seconds(run), "NumPy RTCUR", peer_time, note)

    result = tensift.fit(x, 3)

    def numpy_sparse() -> Array:
        residual = expand(result.core, result.factors)
        np.subtract(x, residual, out=residual)
        residual *= np.abs(residual) > 1e-5
        return residual

    expansion = peer_seconds(lambda: np.einsum("abc,ia,jb,kc->ijk", result.core, *result.factors, optimize=True))
    yield Row("low_rank(), 400³", seconds(result.low_rank), "NumPy", expansion)
    yield Row("sparse(), 400³", seconds(result.sparse), "NumPy", peer_seconds(numpy_sparse))
    for method in ("auto", "rtcur", "hosvd"):
        yield overhead(planted(rng, (10, 10, 10), (2, 2, 2), outliers=0)[0], method)
