import numpy as np
import pytest


def plant(shape, rank, outliers=0.05, noise=0.0, seed=0):
    """A Tucker tensor with outliers and noise. Returns it, its low-rank part and the outliers' mask."""
    rng = np.random.default_rng(seed)
    low = rng.standard_normal(rank)
    for axis, size in enumerate(shape):
        low = np.moveaxis(np.tensordot(rng.standard_normal((size, rank[axis])), low, (1, axis)), 0, axis)
    low = np.ascontiguousarray(low / low.std())
    hit = rng.random(shape) < outliers
    return low + noise * rng.standard_normal(shape) + hit * rng.uniform(2, 5, shape), low, hit


def error(estimate, truth):
    return np.linalg.norm(np.asarray(estimate) - truth) / np.linalg.norm(truth)


@pytest.fixture
def planted():
    return plant((30, 40, 50), (2, 3, 4))
