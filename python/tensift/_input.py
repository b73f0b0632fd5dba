"""An array as Go takes it, wherever it lies."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native, _options
from ._labels import Labels, is_labelled
from ._native import Array


def is_dask(x: object) -> bool:
    return "dask.array" in sys.modules and isinstance(x, sys.modules["dask.array"].Array)


def check_real(dtype: np.dtype[Any], what: object) -> None:
    if dtype.kind not in "biuf":
        raise TypeError(f"tensift takes arrays of real numbers, but this {type(what).__name__} gives {dtype}")


def view(x: Any) -> Array:
    """The array itself, unless it is of long doubles or a field of packed records, which Go cannot read in place."""
    values = np.asarray(x)
    check_real(values.dtype, x)
    if values.dtype.itemsize > 8:
        return values.astype(np.float64)
    return values.copy() if any(stride % values.itemsize for stride in values.strides) else values


def fields(x: Any, mask: Any = None) -> dict[str, Any]:
    """The part of a request that gives an array in memory and its missing entries."""
    values = view(x)
    if mask is not None:
        mask = np.broadcast_to(view(mask), values.shape)
    if np.ma.isMaskedArray(x) and x.mask is not np.ma.nomask:
        mask = x.mask if mask is None else np.logical_or(x.mask, mask)
    return {"x": values, "mask": mask}


def check_mask(mask: Any, shape: tuple[int, ...]) -> None:
    sizes = np.shape(mask)
    if len(sizes) > len(shape) or any(a not in (1, b) for a, b in zip(sizes[::-1], shape[::-1], strict=False)):
        raise ValueError(f"the mask has shape {sizes}, but the input has {shape}")


class Input:
    """An array with its labels, its missing entries, and the options that later calls on it keep."""

    def __init__(self, x: Any, options: Mapping[str, Any]) -> None:
        mask, self.client = options.get("mask"), options.get("client")
        labels = None
        if is_labelled(x):
            if is_labelled(mask):
                mask = sys.modules["xarray"].align(x, mask, join="exact", copy=False)[1].variable.set_dims(x.sizes).data
            labels, x = Labels.of(x), x.data
        if not isinstance(x, np.ndarray) and not is_dask(x):
            x = view(x)
        check_real(x.dtype, x)
        check_mask(mask, x.shape)
        self.labels, self.lazy = labels or Labels(len(x.shape)), is_dask(x)
        self.shape, self.dtype = x.shape, x.dtype
        self.kept = {name: options.get(name) for name in ("missing", "threads")}
        if self.lazy:
            from . import _dask

            self.values = _dask.masked(x, mask)
        else:
            self.values = fields(x, mask)

    def call(self, operation: str, options: Mapping[str, Any], **request: Any) -> Any:
        request |= {"options": _options.for_go(options, self.labels.number), "progress": options.get("progress")}
        if self.lazy or self.client is not None:
            from . import _dask

            request |= _dask.Workers(self.values if self.lazy else None, self.client).fields()
        return _native.call(operation, **request, **({} if self.lazy else self.values))

    def part(self, name: str, model: Mapping[str, Array], dtype: DTypeLike | None, out: Array | None) -> Any:
        """Computes a part of the split, or for a Dask array returns the means to."""
        if dtype is None:
            dtype = np.float32 if self.dtype.kind == "f" and self.dtype.itemsize < 8 else np.float64
        if self.lazy:
            from . import _dask

            if out is not None:
                raise TypeError("the parts of a Dask array are lazy, and take no out: use dask.array.store")
            return _dask.part(name, model, self.values, dtype, _options.for_go(self.kept, self.labels.number))
        out = np.empty_like(self.values["x"], dtype) if out is None else self.checked_out(out)
        self.call("parts", self.kept, model=model, out={name: out})
        return out

    def checked_out(self, out: Array) -> Array:
        if not self.lazy and np.may_share_memory(out, self.values["x"]):
            raise ValueError("out shares memory with the input, which must not change")
        return writable(out)


def writable(out: Array) -> Array:
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise ValueError("out must be a NumPy array that can be written to")
    return out
