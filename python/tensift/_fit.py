"""The ways to get a model."""

import os
from typing import Any, Unpack

from . import _native, _options
from ._input import Input
from ._model import Model, Result
from ._options import Options, Rank


def fit(x: Any, rank: Rank = None, method: str = "auto", **options: Unpack[Options]) -> Result:
    """Splits an array into a low-rank part and the rest, and says whether that worked.

    Args:
        x: A NumPy array, memory map or masked array, which is read in place; a Dask array; or a DataArray of either.
            NaN is missing.
        rank: One number for all axes, or one for each. "all" leaves an axis uncompressed. None has it chosen.
        method: A key of `methods()`.
        options: See `Options`.

    Raises:
        ValueError: The data or an option is unusable. A verdict of "failed" only warns.
    """
    _options.check(options, Options)
    return Result.of("fit", Input(x, options), {"rank": rank, "method": method, **options})


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model that `Model.save` or the command line wrote."""
    return Model(**_native.call("load", path=os.fspath(path)))


def methods() -> dict[str, str]:
    """The name of each method, with a line about it."""
    return {method["Name"]: method["Summary"] for method in _native.call("methods")}
