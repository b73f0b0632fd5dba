"""Carries Go's tasks to the chunks of a Dask array. Package cluster, in Go, makes them and adds up their replies."""

import math
import uuid
from collections.abc import Mapping
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._input import fields
from ._native import Array


def masked(x: Any, mask: Any) -> Any:
    """Folds a mask into the chunks, so that it reaches the workers with them."""
    if math.isnan(x.size):
        raise ValueError("the Dask array's chunk sizes are unknown: call its compute_chunk_sizes() first")
    return x if mask is None else da.ma.masked_array(x, da.broadcast_to(da.asarray(mask), x.shape).rechunk(x.chunks))


def _work(payload: bytes, chunk: Any = None) -> bytes:
    reply = _native.call("work", payload=np.frombuffer(payload, np.uint8), **({} if chunk is None else fields(chunk)))
    return bytes(reply.tobytes())


_delayed_work = dask.delayed(_work)


class Workers:
    """Answers Go's questions during one call. Without a client, Dask picks its default scheduler."""

    def __init__(self, x: Any, client: Any) -> None:
        self.x, self.client = x, client
        self.chunks = None if x is None else x.to_delayed()

    def fields(self) -> dict[str, Any]:
        request = {"answer": self.answer, "workers": self.thread_count()}
        if self.x is None:
            return request
        dtype = self.x.dtype.name if self.x.dtype.itemsize <= 8 else "float64"
        return request | {"x": {"type": dtype}, "chunks": self.x.chunks}

    def thread_count(self) -> int:
        return 0 if self.client is None else max(sum(self.client.nthreads().values()), 1)

    def answer(self, question: dict[str, Any]) -> Any:
        if "tasks" not in question:
            block = tuple(slice(i, i + size) for i, size in zip(question["start"], question["shape"], strict=True))
            return np.ma.filled(self.x[block].compute(scheduler=self.client).astype(np.float64, copy=False), np.nan)
        tasks = [self.task(**task) for task in question["tasks"]]
        replies = dask.compute(*tasks, scheduler=self.client, optimize_graph=False)
        return [np.frombuffer(reply, np.uint8) for reply in replies]

    def task(self, kind: str, chunk: list[int] | None, payload: Array) -> Any:
        values = None if self.chunks is None or chunk is None else self.chunks[tuple(chunk)]
        return _delayed_work(payload.tobytes(), values, dask_key_name=f"tensift-{kind}-{uuid.uuid4().hex}")


class _Part:
    """Computes a part over one chunk. As an object it is opaque to Dask, which would search a dict for tasks."""

    def __init__(self, name: str, model: Mapping[str, Array], dtype: DTypeLike, options: dict[str, Any]) -> None:
        self.name, self.dtype = name, dtype
        self.model = {key: array for key, array in model.items() if not key.startswith("cur_")}
        self.options = options | {"threads": 1}

    def __call__(self, chunk: Any, place: Any) -> Array:
        out = np.empty(chunk.shape, self.dtype)
        if out.size:
            block = {"start": [start for start, _ in place], "shape": out.shape}
            given = {} if self.name == "low_rank" else fields(chunk)
            _native.call("parts", model=self.model, block=block, out={self.name: out}, options=self.options, **given)
        return out


def _compute_part(chunk: Any, part: _Part, block_info: Any = None) -> Array:
    return part(chunk, block_info[0]["array-location"])


def part(name: str, model: Mapping[str, Array], x: Any, dtype: DTypeLike, options: dict[str, Any]) -> Any:
    """A lazy part with the chunks of x. The model is one key of the graph, so each worker fetches it once."""
    if name == "low_rank":
        x = da.empty(x.shape, chunks=x.chunks, dtype=np.bool_)  # it needs no data
    compute = dask.delayed(_Part(name, model, dtype, options), traverse=False)
    return da.map_blocks(_compute_part, x, compute, token=name, dtype=dtype, meta=np.empty((0,) * x.ndim, dtype))
