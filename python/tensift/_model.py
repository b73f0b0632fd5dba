"""Models, and the parts into which they split an array."""

import functools
import os
import warnings
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _native, _options
from ._input import Input, writable
from ._labels import Labels
from ._native import Array
from ._options import ApplyOptions, Axis, InputOptions


class FailedFitWarning(UserWarning):
    """The verdict of a fit is "failed", so its model should not be used."""


def _identity(size: int) -> Array:
    """A read-only identity matrix whose rows are windows on one vector, since it may have millions."""
    line = np.zeros(2 * size - 1)
    line[size - 1] = 1
    return np.lib.stride_tricks.sliding_window_view(line, size)[::-1]


class Model:
    """A Tucker model and the noise around it. It holds no data and no native state, and can be pickled.

    Attributes:
        arrays: The contents of the model's file, by name.
        shape: The shape of the input.
        axes: For each axis of the core, the axes of the input that it merges.
    """

    def __init__(self, arrays: dict[str, Array], shape: Any, axes: Any, labels: Labels | None = None) -> None:
        self.arrays = arrays
        self.shape: tuple[int, ...] = tuple(shape)
        self.axes: tuple[tuple[int, ...], ...] = tuple(map(tuple, axes))
        self._labels = labels or Labels(len(shape))

    def __repr__(self) -> str:
        return f"<tensift.{type(self).__name__} of shape {self.shape}, rank {self.rank}>"

    @property
    def core(self) -> Array:
        return self.arrays["core"]

    @property
    def rank(self) -> tuple[int, ...]:
        return tuple(self.core.shape)

    @property
    def sample_axis(self) -> int:
        """The axis of the input along which samples lie."""
        return self._sample_axes[0]

    @property
    def _sample_axes(self) -> tuple[int, ...]:
        return self.axes[int(self.arrays["sample_axis"])]

    def _factors(self) -> list[Array]:
        stored = [self.arrays[f"factor_{k}"] for k in range(self.core.ndim)]
        pairs = zip(stored, self.rank, strict=True)
        return [factor if factor.size and factor.dtype != bool else _identity(size) for factor, size in pairs]

    @property
    def factors(self) -> list[Any]:
        """One matrix, of length × rank, for each axis of the core. That of an uncompressed axis is the identity."""
        return [self._labels.rows(f, axes, self.shape) for f, axes in zip(self._factors(), self.axes, strict=True)]

    def coefficients(self) -> Any:
        """One row for each sample: its row of the sample axis's factor or, if that is uncompressed, its core slice."""
        return self._labels.rows(_native.call("coefficients", model=self.arrays), self._sample_axes, self.shape)

    def low_rank(self, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
        """The low-rank part, which also fills the holes. `out`, such as a memory map, receives it."""
        out = np.empty(self.shape, dtype) if out is None else writable(out)
        _native.call("parts", model=self.arrays, out={"low_rank": out})
        return self._labels.whole(out)

    def apply(self, x: Any, **options: Unpack[ApplyOptions]) -> "Result":
        """Projects new samples robustly onto the model. A single sample may leave out the sample axis."""
        _options.check(options, ApplyOptions)
        x = self._labels.arranged(x)
        if np.ndim(x) == len(self.shape) - 1 and len(self._sample_axes) == 1:
            x = self._labels.as_batch(x, self.sample_axis)
            if options.get("mask") is not None and np.ndim(options["mask"]) == len(self.shape) - 1:
                options["mask"] = self._labels.as_batch(options["mask"], self.sample_axis)
        return Result.of("apply", Input(x, options), dict(options), model=self.arrays)

    def split(self, x: Any, **options: Unpack[InputOptions]) -> "Split":
        """Divides the array to which the model was fitted, without fitting again."""
        _options.check(options, InputOptions)
        source = Input(self._labels.arranged(x), options)
        if source.shape != self.shape:
            raise ValueError(f"the input has shape {source.shape}, but the model has {self.shape}: see apply")
        return Split(self.arrays, self.shape, self.axes, source)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an .npz or .mat file, whole or not at all, that `load` and the command line read."""
        _native.call("save", model=self.arrays, path=os.fspath(path))

    def to_tensorly(self) -> Any:
        """The model as TensorLy's TuckerTensor, in its present backend. Merged axes stay merged."""
        import tensorly

        factors = [tensorly.tensor(factor) for factor in self._factors()]
        return tensorly.tucker_tensor.TuckerTensor((tensorly.tensor(self.core), factors))


class Split(Model):
    """A model with its input. Parts are computed on request, so the input must not change in the meantime.

    They are float32 for float32 or float16 input and else float64, lazy for a Dask array, and labelled for a DataArray.
    """

    def __init__(self, arrays: dict[str, Array], shape: Any, axes: Any, source: Input) -> None:
        super().__init__(arrays, shape, axes, source.labels)
        self._input = source

    @property
    def model(self) -> Model:
        """The model alone, which does not keep the input alive."""
        return Model(self.arrays, self.shape, self.axes, self._labels)

    def low_rank(self, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
        """The low-rank part, which also fills the holes. `out`, such as a memory map, receives it."""
        return self._labels.whole(self._input.part("low_rank", self.arrays, dtype, out))

    def sparse(self, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Any:
        """The input less the low-rank part where that is past the noise. Elsewhere, and in holes, it is zero."""
        return self._labels.whole(self._input.part("sparse", self.arrays, dtype, out))

    def outliers(self, *, out: Array | None = None) -> Any:
        """The boolean mask of the sparse part."""
        return self._labels.whole(self._input.part("outliers", self.arrays, np.bool_, out), attrs=False)

    def scores(self, axis: Axis | None = None) -> Any:
        """How badly each slice along an axis fits, by default each sample: 1 for noise alone, NaN if unobserved."""
        k = self.sample_axis if axis is None else self._labels.number(axis)
        return self._labels.rows(self._scores[k].copy(), [k], self.shape)

    @functools.cached_property
    def _scores(self) -> Any:
        return self._input.call("scores", self._input.kept, model=self.arrays)


class Result(Split):
    """What `fit` and `apply` return.

    Attributes:
        summary: What the command line prints with --json: the noise, the share of outliers, the rank curve and more.
    """

    summary: dict[str, Any]

    @classmethod
    def of(cls, operation: str, source: Input, options: dict[str, Any], **request: Any) -> "Result":
        reply = source.call(operation, options | {"labels": source.labels.texts()}, **request)
        result = cls(**reply["model"], source=source)
        result.summary = reply["summary"]
        if result.verdict == "failed":
            warnings.warn(result.reason, FailedFitWarning, stacklevel=3)
        return result

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, {self.verdict}: {self.reason}>"

    @property
    def verdict(self) -> Literal["recovered", "approximate", "failed"]:
        return self.summary["verdict"]  # type: ignore[no-any-return]

    @property
    def reason(self) -> str:
        """The verdict in plain words: what was checked and, after a failure, what to try."""
        return str(self.summary["reason"])

    def report(self, path: str | os.PathLike[str], title: str | None = None, *, images: bool = False) -> None:
        """Writes one self-contained HTML page. `images` says that the axes are frames, height, width and any colour."""
        labels = self._labels
        meta = {"axisnames": list(map(str, labels.dims)) or None, "labels": labels.texts() or None, "images": images}
        page = {"summary": self.summary, "meta": meta, "title": str(title or labels.name or "")}
        self._input.call("report", self._input.kept, model=self.arrays, path=os.fspath(path), **page)
