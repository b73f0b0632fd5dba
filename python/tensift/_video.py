"""Background and foreground of footage from a fixed camera."""

import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

import numpy as np

from . import _options
from ._input import Input
from ._model import FailedFitWarning
from ._native import Array, Progress


class VideoOptions(TypedDict, total=False):
    """What `separate_video` accepts."""

    method: str | None
    """The default is made for video. Any robust method of `fit` can take its place."""
    rank: int | None
    """For those methods, the background's rank along time."""
    resample: bool
    window: int | None
    """The number of frames that are fitted at once."""
    seed: int | None
    threads: int | None


@dataclasses.dataclass(frozen=True)
class Separation:
    """What `separate_video` returns. A part that its `out` did not name is None."""

    summary: dict[str, Any] = dataclasses.field(repr=False)
    verdict: str
    reason: str
    background: Any = dataclasses.field(default=None, repr=False)
    """The scene without its moving objects, as uint8 in the clip's shape."""
    foreground: Any = dataclasses.field(default=None, repr=False)
    """The objects on black, as uint8 in the clip's shape."""
    masks: Any = dataclasses.field(default=None, repr=False)
    """True where a pixel is foreground: frames × height × width."""


def separate_video(
    frames: Any,
    *,
    out: Mapping[str, Array] | None = None,
    progress: Progress | None = None,
    **options: Unpack[VideoOptions],
) -> Separation:
    """Splits frames × height × width, or frames × height × width × 3, into background, foreground and masks.

    Values within 0 to 1 or 0 to 255 are taken as they are meant; any other range is scaled to 0 to 255.
    `out` maps the names of the wanted parts to the arrays, such as memory maps, that receive them.
    """
    _options.check(options, VideoOptions)
    source = Input(frames, {})
    if np.ma.is_masked(frames):
        raise ValueError("a clip cannot have masked entries: tensift.fit can fill them in first")
    wanted: dict[str, tuple[tuple[int, ...], np.dtype[Any]]] = {
        "background": (source.shape, np.dtype(np.uint8)),
        "foreground": (source.shape, np.dtype(np.uint8)),
        "masks": (source.shape[:3], np.dtype(np.bool_)),
    }
    parts = {name: np.empty(*form) for name, form in wanted.items()} if out is None else dict(out)
    for name, part in parts.items():
        if name not in wanted:
            raise ValueError(f"out can name {', '.join(wanted)}, but not {name!r}")
        if (source.checked_out(part).shape, part.dtype) != wanted[name] or not part.flags.c_contiguous:
            raise ValueError("out[{!r}] must be in C order, of shape {} and type {}".format(name, *wanted[name]))
    summary = source.call("video", {"progress": progress}, video=options, out=parts)
    if "masks" in parts:
        parts["masks"].view(np.uint8)[...] &= 1  # Go marks foreground with 255
    if summary["verdict"] == "failed":
        warnings.warn(summary["reason"], FailedFitWarning, stacklevel=2)
    labelled = {name: source.labels.leading(part.ndim).whole(part, attrs=False) for name, part in parts.items()}
    return Separation(summary, summary["verdict"], summary["reason"], **labelled)
