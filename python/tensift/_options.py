"""The options of a fit. Go checks their values."""

import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from ._native import Progress

Rank = int | Sequence[int | Literal["all"]] | None
Axis = int | Hashable


class InputOptions(TypedDict, total=False):
    """What every call that takes an array accepts."""

    mask: Any
    """True where an entry is missing. It is broadcast to the array's shape."""
    missing: float | None
    """A value that stands for a missing entry. NaN always does."""
    threads: int | None
    """The most threads to use. The default is one for each core."""
    progress: Progress | None
    """Called with (stage, done, total) now and then. A total of 0 means unknown."""
    client: Any
    """The dask.distributed.Client to use, for a Dask array or for an exact search."""


class ApplyOptions(InputOptions, total=False):
    """What `Model.apply` accepts."""

    seed: int | None
    """Selects the random samples. One seed gives one answer at any thread count."""
    tol: float | None
    """The relative accuracy at which to stop."""
    max_iterations: int | None


class Options(ApplyOptions, total=False):
    """What `fit` accepts. Giving an option that the method ignores is an error."""

    merge_axes: Sequence[Axis] | None
    """Axes to treat as one, such as the rows and columns of images."""
    sample_axis: Axis | None
    """The axis along which samples lie. The default is the first, or the one whose rank is "all"."""
    time_limit: float | None
    """The seconds after which an exact search returns its best so far."""
    max_error: float | None
    """In place of a rank, has a least-squares method keep its relative error within this."""
    sequential: bool
    """Makes hosvd truncate each axis before it looks at the next."""
    convex: bool
    """Makes admm shrink all singular values equally, as the plain nuclear norm does."""
    sampling: Literal["fiber", "chidori"] | None
    resample: bool
    """Makes a CUR method draw new indices in each iteration."""
    oversample: float | None
    """The papers' υ: sample sizes are υ·rank·ln(length)."""
    decay: float | None
    """The papers' γ: the factor by which the threshold falls in each iteration."""
    threshold: float | None
    """The papers' ζ₀: the first threshold, in the unit of the data."""


def check(given: Mapping[str, object], accepted: Any) -> None:
    if unknown := given.keys() - accepted.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}: use {', '.join(sorted(accepted.__optional_keys__))}")


def rank_for_go(rank: Any) -> list[int]:
    entries = rank if np.iterable(rank) and not isinstance(rank, str) else [rank]
    try:
        # Go spells "all" as -1, and refuses 0.
        return [-1 if entry == "all" else max(operator.index(entry), 0) for entry in entries]
    except TypeError:
        raise TypeError(f'rank must be a whole number, or one or "all" for each axis, not {rank!r}') from None


def for_go(given: Mapping[str, Any], axis_number: Callable[[Axis], int]) -> dict[str, Any]:
    """Restates options for the fields of Go's Options, less those that stay in Python."""
    converters: dict[str, Callable[[Any], object]] = {
        "rank": rank_for_go,
        "missing": lambda value: repr(float(value)),
        "time_limit": lambda seconds: min(seconds, 1e9),  # so that infinity fits Go's durations
        "merge_axes": lambda axes: [axis_number(axis) for axis in axes],
        "sample_axis": axis_number,
    }
    for name, value in given.items():
        if (
            isinstance(value, float)
            and not math.isfinite(value)
            and name != "missing"
            and not (name == "time_limit" and value > 0)
        ):
            raise ValueError(f"{name} must be finite")
    return {
        name.replace("_", ""): converters[name](value) if name in converters else value
        for name, value in given.items()
        if value is not None and name not in ("mask", "progress", "client")
    }
