"""The L1 methods beside the same algorithms in vectorised NumPy. Samples lie along the first axis."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from harness import Array, Row, beside, mode_product, peer_seconds, planted, save, timed_fit

TOLERANCE = 1e-6


def slabs(rng: np.random.Generator, shape: tuple[int, int, int], signal: float, rank: int = 1) -> Array:
    """The L1-Tucker2 paper's problem: slabs that share their singular vectors, in noise of variance 1."""
    u, v = (np.linalg.qr(rng.standard_normal((side, rank)))[0] for side in shape[1:])
    x: Array = (u * signal * rng.standard_normal((shape[0], 1, rank))) @ v.T + rng.standard_normal(shape)
    return x


def top_singular(matrices: Array) -> Array:
    wide = matrices if matrices.shape[-2] <= matrices.shape[-1] else matrices.mT
    return np.sqrt(np.linalg.eigvalsh(wide @ wide.mT)[..., -1])


def exact(x: Array) -> float:
    """Algorithm 1, in batches, with the last sign fixed."""
    codes = np.arange(2 ** (len(x) - 1))
    batches = np.array_split(codes, min(len(codes), math.ceil(len(codes) * x[0].size / 2**19)))
    signs = (1.0 - 2 * (batch[:, None] >> np.arange(len(x)) & 1) for batch in batches)
    return max(float(top_singular(np.tensordot(b, x, 1)).max()) for b in signs)


def bit_flip(x: Array, seed: int = 0) -> float:
    """Algorithm 2, with all candidates in one call."""
    signs = np.sign(np.random.default_rng(seed).standard_normal(len(x)))
    total = np.tensordot(signs, x, 1)
    best = float(top_singular(total))
    for _ in range(2 * len(x) - 1):
        values = top_singular(total - 2 * signs[:, None, None] * x)
        k = values.argmax()
        if values[k] <= best:
            break
        total, best = total - 2 * signs[k] * x[k], float(values[k])
        signs[k] *= -1
    return best


def fibres(x: Array, mode: int) -> Array:
    return np.moveaxis(x, mode, -1).reshape(-1, x.shape[mode])


def leading(f: Array, rank: int) -> Array:
    if f.shape[1] <= len(f):
        return np.linalg.eigh(f.T @ f)[1][:, : -rank - 1 : -1]
    return np.linalg.qr(f.T @ leading(f.T, rank))[0]


def fixed_point(f: Array, q: Array, steps: int = 20, tolerance: float = TOLERANCE) -> Array:
    last = 0.0
    for _ in range(steps):
        sums = (np.sign(q.T @ f.T) @ f).T
        if (norm := float(np.vdot(sums, q))) <= last * (1 + tolerance):
            break
        u, _, vt = np.linalg.svd(sums, full_matrices=False)
        q, last = u @ vt, norm
    return q


def greedy(f: Array, q: Array) -> Array:
    columns = []
    for j in range(q.shape[1]):
        columns.append(fixed_point(f, q[:, [j]]))
        f = f - f @ columns[-1] @ columns[-1].T
    return np.hstack(columns)


def project(x: Array, factors: dict[int, Array], skip: int = -1) -> Array:
    for mode in sorted(factors, reverse=True):
        if mode != skip:
            x = factors[mode].T @ x if mode == x.ndim - 2 else mode_product(x, factors[mode].T, mode)
    return x


def alternate(x: Array, factors: dict[int, Array], update: Callable[[Array, Array], Array]) -> float:
    best = 0.0
    for _ in range(500):
        for mode in factors:
            f = fibres(project(x, factors, mode), mode)
            factors[mode] = update(f, factors[mode])
        if (objective := float(np.abs(f @ factors[mode]).sum())) <= best * (1 + TOLERANCE):
            break
        best = objective
    return max(best, objective)


def hosvd_factors(x: Array, rank: int, modes: range, tolerance: float) -> dict[int, Array]:
    unfolded = ((mode, fibres(x, mode)) for mode in modes)
    return {mode: fixed_point(f, leading(f, rank), 500, tolerance) for mode, f in unfolded}


def hosvd(x: Array, rank: int) -> float:
    return float(np.abs(project(x, hosvd_factors(x, rank, range(x.ndim), TOLERANCE))).sum())


def hooi(x: Array, rank: int) -> float:
    return alternate(x, hosvd_factors(x, rank, range(x.ndim), 1e-3), fixed_point)


def tucker2(x: Array, rank: int, update: Callable[[Array, Array], Array]) -> float:
    return alternate(x, {mode: leading(fibres(x, mode), rank) for mode in (1, 2)}, update)


def best_of_starts(x: Array, rank: int) -> float:
    """L1-HOOI from the HOSVD and from seven random bases, since method l1 climbs from eight starts or more."""
    rng = np.random.default_rng(0)
    starts = ({mode: np.linalg.qr(rng.standard_normal((x.shape[mode], rank)))[0] for mode in (1, 2)} for _ in range(7))
    return max(tucker2(x, rank, fixed_point), *(alternate(x, factors, fixed_point) for factors in starts))


def pca(x: Array, rank: int) -> float:
    """Fixed-point steps, then the single flip with the best tangent bound for as long as it gains."""
    f = x.reshape(len(x), -1)
    signs = np.sign(f @ fixed_point(f, leading(f, rank), 500))
    gram = f @ f.T if len(f) <= f.shape[1] else None
    overlap, squares, best = f @ (f.T @ signs), np.einsum("ij,ij->i", f, f)[:, None], 0.0
    while True:
        values, vectors = np.linalg.eigh(signs.T @ overlap)
        if (norm := float(np.sqrt(values).sum())) <= best * (1 + TOLERANCE):
            return max(norm, best)
        inverse_root, best = (vectors / np.sqrt(values)) @ vectors.T, norm
        i, k = divmod(int((squares * inverse_root.diagonal() - signs * (overlap @ inverse_root)).argmax()), rank)
        signs[i, k] *= -1
        overlap[:, k] += 2 * signs[i, k] * (f @ f[i] if gram is None else gram[i])


def compare(method: str, x: Array, rank: int, what: str, peer: str, run: Callable[[Array], float]) -> Row:
    """The note compares the objectives."""
    path, theirs = save(x), []
    ours = timed_fit(path, "--method", method, "--rank", rank)
    peer_took = peer_seconds(lambda: theirs.append(run(np.load(path))), 0.2)
    job = f"`{method}`, {'×'.join(map(str, x.shape))}, rank {rank}, {what}"
    note = f"objective {json.loads(ours.output)['objective'] / theirs[0]:.4f} of the peer's"
    return beside(job, ours, x.size, f"NumPy {peer}", peer_took, note)


def compare_flipping(x: Array, what: str) -> Row:
    """Means over several starts, since the start decides the number of flips and the two sides draw different ones."""
    path, seeds, theirs = save(x), range(6), []
    runs = [timed_fit(path, "--method", "l1-bitflip", "--rank", 1, "--seed", seed, budget=0.15) for seed in seeds]
    ours = replace(runs[0], seconds=fmean(run.seconds for run in runs))
    peer_took = peer_seconds(lambda: theirs.append(fmean(bit_flip(x, seed) for seed in seeds)), 0.2) / len(seeds)
    note = f"objective {fmean(json.loads(run.output)['objective'] for run in runs) / theirs[0]:.4f} of the peer's"
    job = f"`l1-bitflip`, {'×'.join(map(str, x.shape))}, rank 1, {what}, mean of {len(seeds)} starts"
    return beside(job, ours, x.size, "NumPy Algorithm 2", peer_took, note)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for shape in [(4, 3, 3), (10, 20, 20), (17, 20, 20), (14, 2000, 4), (19, 1, 30), (8, 200, 200)]:
        yield compare("l1-exact", slabs(rng, shape, 0), 1, "noise", "Algorithm 1", exact)
    for count in (32, 40):
        path = save(slabs(rng, (count, 20, 20), 6))
        ours = timed_fit(path, "--method", "l1-exact", budget=0.4)
        yield ours.row(f"`l1-exact`, {count}×20×20, signal", note=f"Algorithm 1 needs 2^{count - 1} SVDs")
    for shape, signal in [
        ((10, 20, 20), 4),
        ((100, 50, 50), 0),
        ((100, 50, 50), 12),
        ((100, 2000, 4), 0),
        ((12, 300, 300), 0),
    ]:
        yield compare_flipping(slabs(rng, shape, signal), "signal" if signal else "noise")
    yield compare("l1", slabs(rng, (100, 20, 20), 2), 1, "weak signal", "Algorithm 2, one start", bit_flip)
    many = slabs(rng, (10000, 32, 32), 4, 3)
    for rank in (1, 3):
        yield compare("l1", many, rank, "signal", "L1-HOOI, 8 starts", partial(best_of_starts, rank=rank))
    yield compare("tpca-l1", many, 3, "signal", "TPCA-L1", partial(tucker2, rank=3, update=greedy))
    for x in (many, slabs(rng, (400, 112, 92), 30, 5)):
        yield compare("l1-pca", x, 3, "signal", "bit flipping", partial(pca, rank=3))
    for sides in [(200, 200, 200), (40, 40, 40, 40)]:
        x = planted(rng, sides, [5] * len(sides), 0.01, 20, 0.1)[0]
        yield compare("l1-hosvd", x, 5, "outliers", "L1-HOSVD", partial(hosvd, rank=5))
        yield compare("l1-hooi", x, 5, "outliers", "L1-HOOI", partial(hooi, rank=5))
