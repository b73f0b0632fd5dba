"""The default method: its time beside the fastest peers, and its error where they give up."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tensorly.decomposition import tucker

from harness import Array, Row, expand, fitted, peer_seconds, planted, relative_error, save, timed_fit


def ranks(rank: Sequence[int]) -> str:
    return ",".join(map(str, rank))


def timed(job: str, x: Array, low: Array, *flags: object) -> Row:
    process = timed_fit(save(x), *flags)
    summary = json.loads(process.output)
    note = f"error {relative_error(fitted(), low):.1g} at rank {ranks(summary['rank'])}, {summary['verdict']}"
    return process.row(job, note=note)


def beside_hooi(job: str, x: Array, low: Array, rank: Sequence[int]) -> Row:
    """TensorLy's Tucker is not robust, but it is the fastest that users have for noisy data with holes."""
    ours, path = timed(job, x, low, "--rank", ranks(rank)), save(x)

    def peer() -> Array:
        data = np.load(path)
        observed = ~np.isnan(data)
        mask = None if observed.all() else observed.astype(data.dtype)
        model = tucker(np.nan_to_num(data), list(rank), mask=mask, init="random", random_state=0)
        return expand(*model)

    note = f"{ours.note}; the peer's is {relative_error(peer(), low):.1g}"
    return replace(ours, peer="TensorLy Tucker", peer_seconds=peer_seconds(peer), note=note)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    cube, three = (200, 200, 200), (3, 3, 3)
    yield timed("200³, 20% outliers, no flags", *planted(rng, cube, (2, 3, 4), 0.2, 5))
    for share in (0.5, 0.7, 0.9):
        yield timed(f"200³, {share:.0%} outliers, rank given", *planted(rng, cube, three, share), "--rank", 3)
    yield timed("2000², rank 50, 10% outliers, rank given", *planted(rng, (2000, 2000), (50, 50)), "--rank", 50)
    yield timed("100000×375, 10% outliers, no flags", *planted(rng, (100000, 375), (4, 4), 0.1, 5))
    yield timed("five axes of 25, 10% outliers, no flags", *planted(rng, (25,) * 5, (2, 3, 2, 3, 2), 0.1, 5))
    x, low = planted(rng, cube, three, 0.1, 10, 0.1)
    yield timed("200³, 10% noise and outliers, no flags", x, low)
    yield beside_hooi("200³, 10% noise and outliers", x, low, three)
    yield beside_hooi("the same, float32 in Fortran order", np.asfortranarray(x, np.float32), low, three)
    x[rng.random(cube) < 0.5] = np.nan
    yield beside_hooi("the same, half missing", x, low, three)
    x, low = planted(rng, (3000, 300, 50), (5, 5, 5), 0.1, 10, 0.1)
    yield beside_hooi("3000×300×50, 10% noise and outliers", x, low, (5, 5, 5))
