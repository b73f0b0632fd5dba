"""Dask workers of one thread each, on loopback. The package must be installed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, get_task_stream, wait

import tensift
from harness import Array, Row, expand

SHAPE, CHUNKS, RANK = (1600, 800, 800), (400, 400, 400), 10


def chunk(core: Array, factors: list[Array], block_info: Any = None) -> Array:
    """One chunk of a Tucker tensor with 5% of outliers and 5% of noise."""
    rng, place = np.random.default_rng(block_info[None]["chunk-location"]), block_info[None]["array-location"]
    rows = [f[i:j].astype(np.float32) for f, (i, j) in zip(factors, place, strict=True)]
    x = np.ascontiguousarray(expand(core.astype(np.float32), rows))
    # Each plane takes its errors from a random place in one pool, which is far quicker than drawing them all.
    pool = 0.05 * rng.standard_normal(1 << 22, np.float32) + np.float32(3) * (rng.random(1 << 22) < 0.05)
    for plane in x.reshape(len(x), -1):
        plane += pool[rng.integers(pool.size - plane.size) :][: plane.size]
    return x


@contextmanager
def workers(count: int) -> Iterator[Client]:
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=count, **settings) as cluster, Client(cluster) as client:
        client.run(tensift.methods)
        yield client


@dataclass(frozen=True)
class Run:
    seconds: float
    refining: float
    """The seconds from the start of the first block sum to the end of the last."""
    sent: int
    """The bytes that all processes sent over loopback."""
    passes: int


def timed(x: Any, *args: Any, **options: Any) -> Run:
    with get_task_stream() as stream:
        sent, start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
        summary = tensift.fit(x, *args, **options).summary
        seconds, sent = time.perf_counter() - start, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent
    sums = [span for task in stream.data if str(task["key"]).startswith("tensift-sum") for span in task["startstops"]]
    refining = max((span["stop"] for span in sums), default=0) - min((span["start"] for span in sums), default=0)
    return Run(seconds, refining, sent, summary["entries_read"] // x.size)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    core, factors = rng.standard_normal((RANK,) * 3) / RANK**1.5, [rng.standard_normal((d, RANK)) for d in SHAPE]
    layout = da.core.normalize_chunks(CHUNKS, SHAPE)
    lazy = da.map_blocks(partial(chunk, core, factors), chunks=layout, meta=np.empty((0, 0, 0), np.float32))
    slabs, fits, searches = rng.standard_normal((42, 10, 10)), [], []
    for count in (1, 2):
        with workers(count) as client:
            x = lazy.persist()
            wait(x)
            fits.append(timed(x, RANK, threads=1))
            searches.append(timed(slabs, 1, "l1-exact", client=client, threads=1))
    (one, two), job = fits, f"on two workers, {'×'.join(map(str, SHAPE))}, rank {RANK}"
    yield Row(f"refinement {job}", two.refining, "one worker", one.refining, f"{two.passes} passes")
    note = f"{two.sent / 1e6:.0f} MB sent, for a tensor of {lazy.nbytes / 1e9:.1f} GB"
    yield Row(f"the whole fit {job}", two.seconds, "one worker", one.seconds, note)
    one, two = searches
    note = f"{two.sent / 1e6:.1f} MB sent"
    yield Row("l1-exact on two workers, 42 slabs of noise", two.seconds, "one worker", one.seconds, note)
