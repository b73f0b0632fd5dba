"""Robust tensor decomposition: split an array into its low-rank structure and what does not belong to it.

>>> result = tensift.fit(x)
>>> result.verdict, result.rank
>>> clean, outliers = result.low_rank(), result.sparse()
"""

from ._fit import fit, load, methods
from ._model import FailedFitWarning, Model, Result, Split
from ._options import Options
from ._video import Separation, VideoOptions, separate_video

__all__ = [
    "FailedFitWarning",
    "Model",
    "Options",
    "Result",
    "Separation",
    "Split",
    "VideoOptions",
    "fit",
    "load",
    "methods",
    "separate_video",
]
