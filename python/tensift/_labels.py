"""Takes xarray's labels off an input, and puts them back on the results."""

import operator
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


def is_labelled(x: object) -> bool:
    return "xarray" in sys.modules and isinstance(x, sys.modules["xarray"].DataArray)


@dataclass(frozen=True)
class Labels:
    """What a DataArray has besides its values. For any other array it has only the number of axes."""

    ndim: int
    dims: tuple[Hashable, ...] = ()
    coords: Any = None
    name: Hashable = None
    attrs: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, x: Any) -> "Labels":
        return cls(x.ndim, x.dims, x.coords.to_dataset().coords, x.name, dict(x.attrs))

    def number(self, axis: Any) -> int:
        if axis in self.dims:
            return self.dims.index(axis)
        if not hasattr(axis, "__index__") or not -self.ndim <= operator.index(axis) < self.ndim:
            raise ValueError(f"the array has no axis {axis!r}: its axes are {self.dims or tuple(range(self.ndim))}")
        return operator.index(axis) % self.ndim

    def texts(self) -> list[list[str] | None]:
        """The labels of each axis, for Go's messages and for its check that new samples line up."""
        indexes = self.coords.indexes if self.dims else {}
        return [list(map(str, indexes[dim])) if dim in indexes else None for dim in self.dims]

    def arranged(self, x: Any) -> Any:
        """Puts a DataArray's axes in this order."""
        if not self.dims or not is_labelled(x):
            return x
        if not set(x.dims) <= set(self.dims):
            raise ValueError(f"the array has dimensions {x.dims}, but the model was fitted to {self.dims}")
        return x.transpose(*self.dims, missing_dims="ignore")

    def as_batch(self, sample: Any, axis: int) -> Any:
        """Gives a single sample its sample axis."""
        if is_labelled(sample) and self.dims:
            return sample.expand_dims(self.dims[axis], axis)
        return np.expand_dims(sample.data if is_labelled(sample) else sample, axis)

    def leading(self, count: int) -> "Labels":
        """The labels of the first axes alone."""
        return replace(self, ndim=count, dims=self.dims[:count], coords=self._coords_along(self.dims[:count]))

    def _coords_along(self, dims: Sequence[Hashable]) -> Any:
        if not self.dims:
            return None
        others = [name for name, coord in self.coords.items() if not set(coord.dims) <= set(dims)]
        return self.coords.to_dataset().drop_vars(others).coords

    def whole(self, values: Any, attrs: bool = True) -> Any:
        if not self.dims:
            return values
        import xarray

        labelled = xarray.DataArray(values, self.coords, self.dims, attrs=self.attrs if attrs else None)
        labelled.name = self.name  # xarray would take a Dask array's own for None
        return labelled

    def rows(self, values: Any, axes: Sequence[int], shape: Sequence[int]) -> Any:
        """Labels a vector or a matrix whose rows run over the given axes of a shape."""
        if not self.dims:
            return values
        import xarray

        dims = [self.dims[k] for k in axes]
        columns = ["component_" if "component" in self.coords or "component" in dims else "component"] * (
            values.ndim - 1
        )
        split = values.reshape(*(shape[k] for k in axes), *values.shape[1:])
        labelled = xarray.DataArray(split, self._coords_along(dims), dims + columns)
        return labelled if len(dims) == 1 else labelled.stack({"_".join(map(str, dims)): dims}).T
