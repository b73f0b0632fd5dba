"""Files four times the memory allowed, from a cold cache. It needs Linux, and a TMPDIR that lies on a disk.

The process's own memory is limited (ulimit -d and GOMEMLIMIT). The system's cache of file pages is not.
"""

import json
import os
import resource
import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from harness import SCRATCH, Row, binary, tensift, watch

SHAPE = (640, 640, 640)
ALLOWED = 8 * int(np.prod(SHAPE)) // 4


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_once(path: Path) -> float:
    """The best of three, since the first reading after a write is often slow."""
    return min(read_cold(path) for _ in range(3))


def read_cold(path: Path) -> float:
    evict(path)
    start, buffer = time.perf_counter(), bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def cold(job: str, once: float, verb: str, path: Path, *flags: object) -> Row:
    evict(path)
    limited = f'ulimit -d {ALLOWED >> 10} && GOMEMLIMIT={ALLOWED} exec "$0" "$@"'
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    ours = watch(["sh", "-c", limited, binary(), verb, path, *flags])
    blocks = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before
    notes = [f"{512 * blocks / path.stat().st_size:.1%} of the file read"]
    notes += [json.loads(ours.output)["verdict"]] if verb == "fit" else []
    return ours.row(f"cold {job}", "reading the file once", once, ", ".join(notes))


def rows(rng: np.random.Generator) -> Iterator[Row]:
    npy, h5, mat = SCRATCH / "large.npy", SCRATCH / "large.h5", SCRATCH / "large.mat"
    tensift("synth", npy, "--shape", ",".join(map(str, SHAPE)), "--seed", rng.integers(1 << 30))
    once = read_once(npy)
    yield cold("auto, 640³ .npy", once, "fit", npy, "--json")
    yield cold("auto at a given rank", once, "fit", npy, "--json", "--rank", 3)
    yield cold("pass over every entry", once, "info", npy, "--stats")
    yield cold("convert to .mat, which reverses the order", once, "convert", npy, mat)
    mat.unlink()
    with h5py.File(h5, "w") as file:
        file.create_dataset("x", data=np.load(npy, mmap_mode="r"), chunks=(40, 40, 40))
    npy.unlink()
    yield cold("auto, HDF5 in 40³ chunks", read_once(h5), "fit", h5, "--json")
    h5.unlink()
