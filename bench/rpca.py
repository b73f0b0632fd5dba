"""Robust PCA from every entry, from file to model, beside TensorLy and NumPy on the same mapped file."""

from collections.abc import Iterator

import numpy as np
from tensorly.decomposition import robust_pca

import full_peers
from full import mapped, sides
from harness import Array, Row, beside, fitted, peer_seconds, planted, relative_error, save, timed_fit


def accaltproj(rng: np.random.Generator, shape: tuple[int, int], rank: int) -> Row:
    x, low = planted(rng, shape, (rank, rank))
    path, threshold = save(x), np.abs(low).max()
    found: dict[str, Array] = {}
    ours = timed_fit(path, "--method", "accaltproj", "--rank", rank)
    theirs = peer_seconds(lambda: found.update(low=full_peers.accaltproj(mapped(path), rank, threshold, 1e-7)), 0.4)
    errors = f"error {relative_error(fitted(), low):.0e}, peer {relative_error(found['low'], low):.0e}"
    return beside(f"`accaltproj`, {sides(shape)}, rank {rank}, 10% outliers", ours, x.size, "NumPy", theirs, errors)


def nuclear_rows(rng: np.random.Generator) -> Iterator[Row]:
    """TensorLy gets the weight, the first penalty and the growth with which it recovers this tensor soonest."""
    x, low = planted(rng, (100, 100, 100), (3, 3, 3))
    path, size = save(x), np.linalg.norm(x)
    found: dict[str, Array] = {}
    tuned = {"reg_E": 0.05, "mu_init": 2 / size, "learning_rate": 1.4, "tol": 1e-7 * size, "verbose": 0}
    theirs = peer_seconds(lambda: found.update(low=robust_pca(mapped(path), **tuned)[0]))
    for method, flags in [("admm", []), ("auto", []), ("auto", ["--rank", "3"])]:
        ours = timed_fit(path, "--method", method, *flags)
        errors = f"error {relative_error(fitted(), low):.0e}, peer {relative_error(found['low'], low):.0e}"
        job = f"`{method}`, 100×100×100, rank 3{' given' * bool(flags)}, 10% outliers"
        yield ours.row(job, "TensorLy `robust_pca`, tuned", theirs, errors)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield from nuclear_rows(rng)
    for shape, rank in [((4000, 4000), 5), ((200, 300), 2), ((400, 30000), 3), ((2000, 2000), 50)]:
        yield accaltproj(rng, shape, rank)
