"""The methods that see every entry, in vectorised NumPy. Each least-squares peer returns its core."""

from collections.abc import Sequence

import numpy as np
from tensorly.decomposition import partial_tucker

from harness import Array, mode_product


def leading(matrix: Array, rank: int) -> Array:
    """Leading left singular vectors: from the Gram matrix of the shorter side, or at random if both are long."""
    if min(matrix.shape) > 1500:
        basis = np.random.default_rng(0).standard_normal((len(matrix), rank + 5), dtype=matrix.dtype)
        for _ in range(2):
            basis = np.linalg.qr(matrix @ (basis.T @ matrix).T)[0]
        return np.asarray(basis @ leading(basis.T @ matrix, rank))
    if matrix.shape[0] > matrix.shape[1]:
        return np.asarray(np.linalg.qr(matrix @ leading(matrix.T, rank))[0])
    return np.ascontiguousarray(np.linalg.eigh(matrix @ matrix.T)[1][:, : -rank - 1 : -1])


def hosvd(x: Array, rank: Sequence[int]) -> Array:
    """Sequentially truncated, from the shortest axis. With one axis of a matrix at full rank, this is PCA."""
    for mode in sorted(reversed(range(x.ndim)), key=lambda k: x.shape[k]):
        if rank[mode] < x.shape[mode]:
            moved = np.moveaxis(x, mode, 0)
            unfolded = moved.reshape(len(moved), -1, order="A")
            x = mode_product(x, leading(unfolded, rank[mode]).T, mode)
    return x


def hooi(x: Array, rank: Sequence[int]) -> Array:
    """TensorLy from its faster start. With the sample axis at full rank, this is GLRAM."""
    modes = [k for k in range(x.ndim) if rank[k] < x.shape[k]]
    (core, _), _ = partial_tucker(x, [rank[k] for k in modes], modes, init="random", random_state=0)
    return np.asarray(core)


def accaltproj(x: Array, rank: int, threshold: float, tol: float) -> Array:
    """Handed its first threshold, and with every large array updated in place. Returns the low-rank part."""
    residual, size, kept = np.clip(x, -threshold, threshold), np.empty_like(x), np.empty(x.shape, bool)
    u = leading(residual, rank)
    v, triangle = np.linalg.qr((u.T @ residual).T)
    core, identity = triangle.T, np.eye(rank)
    for _ in range(200):
        np.subtract(x, np.matmul(u @ core, v.T, out=residual), out=residual)
        residual *= np.less_equal(np.abs(residual, out=size), threshold, out=kept)
        if np.linalg.norm(residual) <= tol * np.linalg.norm(core):
            break
        along = residual @ v
        left, left_mix = np.linalg.qr(np.hstack([u, along]))
        right, right_mix = np.linalg.qr(np.hstack([v, (u.T @ residual).T]))
        middle = np.block([[core - u.T @ along, identity], [identity, 0 * identity]])
        a, values, b = np.linalg.svd(left_mix @ middle @ right_mix.T)
        u, core, v = left @ a[:, :rank], np.diag(values[:rank]), right @ b[:rank].T
        threshold *= 0.65
    return np.asarray(u @ core @ v.T)
