"""Files four times the memory allowed, from a cold cache. It needs Linux.

Limiting memory needs the right to make a control group: run it as root, or under systemd-run --user --scope
-p Delegate=yes. Without that, the rows say that memory was not limited. TMPDIR must lie on a disk.
"""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from harness import SCRATCH, Row, binary, tensift

SHAPE = (640, 640, 640)
ALLOWED = 8 * int(np.prod(SHAPE)) // 4


@contextlib.contextmanager
def memory_limit() -> Iterator[Path | None]:
    """A control group below this process's own. Its limit counts cached pages too."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent, limit = f"/sys/fs/cgroup{groups.get('')}", "memory.max"
    if "memory" in groups:
        parent, limit = f"/sys/fs/cgroup/memory{groups['memory']}", "memory.limit_in_bytes"
    group = Path(parent, f"tensift-bench-{os.getpid()}")
    with contextlib.ExitStack() as stack:
        try:
            group.mkdir()
            stack.callback(group.rmdir)
            (group / limit).write_text(str(ALLOWED))
        except OSError:
            yield None
        else:
            yield group


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_once(path: Path) -> float:
    evict(path)
    start, buffer = time.perf_counter(), bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def cold(job: str, once: float, group: Path | None, verb: str, path: Path, *flags: object) -> Row:
    evict(path)
    command = [binary(), verb, str(path), *map(str, flags)]
    if group:
        command = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs"), *command]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise RuntimeError(f"{job} failed")
    notes = [f"{512 * usage.ru_inblock / path.stat().st_size:.1%} of the file read"]
    notes += [json.loads(output)["verdict"]] if verb == "fit" else []
    notes += [] if group else ["memory not limited"]
    return Row(f"cold {job}", elapsed, "reading the file once", once, ", ".join(notes))


def rows(rng: np.random.Generator) -> Iterator[Row]:
    npy, h5, mat = SCRATCH / "large.npy", SCRATCH / "large.h5", SCRATCH / "large.mat"
    tensift("synth", npy, "--shape", ",".join(map(str, SHAPE)), "--seed", rng.integers(1 << 30))
    once = read_once(npy)
    with memory_limit() as group:
        yield cold("auto, 640³ .npy", once, group, "fit", npy, "--json")
        yield cold("auto at a given rank", once, group, "fit", npy, "--json", "--rank", 3)
        yield cold("pass over every entry", once, group, "info", npy, "--stats")
        yield cold("convert to .mat, which reverses the order", once, group, "convert", npy, mat)
        mat.unlink()
        with h5py.File(h5, "w") as file:
            file.create_dataset("x", data=np.load(npy, mmap_mode="r"), chunks=(40, 40, 40))
        npy.unlink()
        yield cold("auto, HDF5 in 40³ chunks", read_once(h5), group, "fit", h5, "--json")
    h5.unlink()
