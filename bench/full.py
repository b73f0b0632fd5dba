"""The least-squares methods, from file to model, beside TensorLy and NumPy on the same mapped file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tensorly.datasets import load_indian_pines

import full_peers
from harness import SCRATCH, Array, Row, beside, expand, peer_seconds, save, timed_fit

LEAST_SQUARES = {
    "hosvd": ("NumPy", full_peers.hosvd, ["--sequential"]),
    "pca": ("NumPy", full_peers.hosvd, []),
    "hooi": ("TensorLy", full_peers.hooi, []),
    "glram": ("TensorLy", full_peers.hooi, []),
}


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    rank: tuple[int, ...]
    methods: tuple[str, ...] = ("hosvd", "hooi")
    dtype: str = "float64"
    fortran: bool = False


INPUTS = [
    Input((12, 20, 20), (2, 2, 2)),
    Input((300, 300, 300), (10, 10, 10), ("hosvd", "hooi", "glram")),
    Input((300, 300, 300), (1, 1, 1)),
    Input((300, 300, 300), (50, 50, 50)),
    Input((200, 300, 400), (5, 8, 6), fortran=True),
    Input((30, 25, 35, 20, 40), (3, 4, 3, 2, 5)),
    Input((200, 240, 320, 3), (10, 20, 20, 3), dtype="uint8"),
    Input((76800, 3, 400), (5, 3, 5), dtype="uint8"),
    Input((4000, 5000), (10, 10), ("pca",)),
    Input((500000, 375), (5, 5), ("pca",), "float32"),
    Input((500000, 375), (50, 50), ("hosvd",), "float32"),
    Input((40000, 300, 50), (5, 5, 5), ("hosvd",), "float32"),
]


def sides(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


def write(rng: np.random.Generator, spec: Input) -> Path:
    """A planted tensor with 5% noise, made a few slices at a time."""
    factors = [rng.standard_normal(s) / np.sqrt(s[1]) for s in zip(spec.shape, spec.rank, strict=True)]
    core = rng.standard_normal(spec.rank)
    path = SCRATCH / "x.npy"
    x = np.lib.format.open_memmap(path, "w+", spec.dtype, spec.shape, spec.fortran)
    step = max(1, len(x) * 2**21 // x.size)
    for start in range(0, len(x), step):
        part = expand(core, [factors[0][start : start + step], *factors[1:]])
        part += 0.17 * (rng.random(part.shape, dtype=np.float32) - 0.5)
        x[start : start + step] = np.clip(128 + 20 * part, 0, 255) if spec.dtype == "uint8" else part
    return path


def mapped(path: Path) -> Array:
    x = np.asarray(np.load(path, mmap_mode="r"))
    return x if x.dtype.kind == "f" else x.astype(float)


def least_squares(path: Path, name: str, method: str, rank: Sequence[int]) -> Row:
    peer, solve, flags = LEAST_SQUARES[method]
    if method in ("pca", "glram"):
        rank = [len(np.load(path, mmap_mode="r")), *rank[1:]]
    given = ",".join(map(str, ["all", *rank[1:]] if method in ("pca", "glram") else rank))
    cores: dict[str, Array] = {}
    ours = timed_fit(path, "--method", method, "--rank", given, *flags)
    theirs = peer_seconds(lambda: cores.update(peer=solve(mapped(path), rank)), 0.4)
    with np.load(SCRATCH / "model.npz") as model:
        kept = np.linalg.norm(model["core"].astype(float)) / np.linalg.norm(cores["peer"].astype(float))
    job, entries = f"`{method}`, {name}, rank {given}", np.load(path, mmap_mode="r").size
    return beside(job, ours, entries, peer, theirs, f"core's norm {kept:.5f} of the peer's")


def planted_rows(rng: np.random.Generator, spec: Input) -> Iterator[Row]:
    path, name = write(rng, spec), f"{sides(spec.shape)} {spec.dtype}" + ", Fortran order" * spec.fortran
    for method in spec.methods:
        yield least_squares(path, name, method, spec.rank)


def real_rows() -> Iterator[Row]:
    path = save(np.ascontiguousarray(load_indian_pines().tensor))
    for method in ("hosvd", "hooi"):
        yield least_squares(path, "Indian Pines 145×145×200", method, (40, 40, 8))


def rows(rng: np.random.Generator) -> Iterator[Row]:
    yield from real_rows()
    for spec in INPUTS:
        yield from planted_rows(rng, spec)
