"""Calls into the Go library. cmd/libtensift describes the other side."""

import ctypes
import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Progress = Callable[[str, int, int], object]

# Python runs signal handlers only between waits, so this is the delay of Ctrl-C.
_WAIT_MILLISECONDS = 50


@functools.cache
def _load() -> tuple[ctypes.CDLL, int]:
    library = ctypes.CDLL(str(Path(__file__).with_name("libtensift.so")))
    handle, text = ctypes.c_size_t, ctypes.c_char_p
    library.tensift_start.argtypes, library.tensift_start.restype = [text], handle
    library.tensift_next.argtypes, library.tensift_next.restype = [handle, ctypes.c_int], text
    library.tensift_answer.argtypes, library.tensift_answer.restype = [handle, text], None
    library.tensift_end.argtypes, library.tensift_end.restype = [handle], None
    return library, os.getpid()


def _library() -> ctypes.CDLL:
    library, owner = _load()
    if owner != os.getpid():
        raise RuntimeError(
            "tensift was used before this process was forked, and Go's runtime does not survive a fork: "
            'start workers with multiprocessing.get_context("spawn")'
        )
    return library


@functools.cache
def _type_name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy works this out anew each time


def _describe(value: object) -> object:
    if isinstance(value, np.ndarray):
        return {
            "address": value.__array_interface__["data"][0],
            "type": _type_name(value.dtype),
            "swapped": not value.dtype.isnative,
            "shape": value.shape,
            "strides": value.strides,
        }
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"tensift has no use for a {type(value).__name__} here")


def _copy_array(fields: dict[str, Any]) -> object:
    if "address" not in fields:
        return fields
    shape, dtype = tuple(fields["shape"]), np.dtype(fields["type"])
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {"version": 3, "data": (fields["address"], True), "typestr": dtype.str, "shape": shape}
    return np.array(SimpleNamespace(__array_interface__=interface | {"strides": tuple(fields["strides"] or ())}))


_encode = json.JSONEncoder(default=_describe, allow_nan=False).encode
_decode = json.JSONDecoder(object_hook=_copy_array).decode


def _exception(text: str, errno: int, bug: bool) -> Exception:
    if bug:
        return RuntimeError(f"a bug in tensift: {text}")
    return OSError(errno, text) if errno else ValueError(text)


def call(
    operation: str,
    *,
    answer: Callable[[dict[str, Any]], object] | None = None,
    progress: Progress | None = None,
    **request: object,
) -> Any:
    """Runs one operation without the GIL. Its questions and its progress are handled on this thread."""
    library, text = _library(), _encode({"operation": operation, **request}).encode()
    handle = None
    try:
        handle = library.tensift_start(text)
        while True:
            message = _decode(library.tensift_next(handle, _WAIT_MILLISECONDS).decode())
            if "progress" in message and progress:
                progress(*message["progress"].values())
            if "result" in message:
                return message["result"]
            if "error" in message:
                raise _exception(**message["error"])
            if "question" in message and answer:
                reply = answer(message["question"])
                library.tensift_answer(handle, _encode(reply).encode())
    finally:
        if handle is not None:
            library.tensift_end(handle)
