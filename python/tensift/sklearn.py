"""A scikit-learn transformer. Import it as `from tensift.sklearn import RobustTucker`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._fit import fit
from ._input import Input
from ._native import Array
from ._options import Rank


class RobustTucker(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Reduces each sample to its coefficients in a low-rank model that outliers and holes do not disturb.

    Samples lie along the first axis of X, which may have any number of further axes. NaN is missing.

    Args:
        rank: As for `tensift.fit`. Its first entry is the number of output features; with "all" there, they are the
            entries of each sample's core.
        method: As for `tensift.fit`.
        sample_shape: The shape of one sample, where X has it flattened to a row.
        random_state: None gives tensift's fixed default seed.
        options: Further keyword arguments of `tensift.fit`.

    Attributes:
        model_: The fitted `tensift.Model`.
        summary_: The summary of the fit, with its verdict.
    """

    def __init__(
        self,
        rank: Rank = None,
        *,
        method: str = "auto",
        sample_shape: Sequence[int] | None = None,
        random_state: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.rank = rank
        self.method = method
        self.sample_shape = sample_shape
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        robust = {method["Name"] for method in _native.call("methods") if method["Robust"]}
        tags.input_tags.allow_nan, tags.input_tags.three_d_array = self.method in robust, True
        return tags

    def _samples(self, X: Any, reset: bool) -> Array:
        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        samples: Array = validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite=finite)
        return samples if self.sample_shape is None else samples.reshape(len(samples), *self.sample_shape)

    def fit(self, X: Any, y: Any = None) -> Self:
        options = dict(self.options or {})
        if self.random_state is not None:
            options["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        result = fit(self._samples(X, reset=True), self.rank, self.method, sample_axis=0, **options)
        if result.axes[0] != (0,):
            raise ValueError("the first axis holds the samples, and cannot be merged with another")
        self.model_, self.summary_ = result.model, result.summary
        self._n_features_out = self.model_.coefficients().shape[1]
        return self

    def _apply(self, X: Any) -> Any:
        """Each sample is projected alone, so that no batch leaks into it."""
        check_is_fitted(self)
        source = Input(self._samples(X, reset=False), self.options or {})
        return source.call("apply-each", source.kept, model=self.model_.arrays)

    def transform(self, X: Any) -> Any:
        """The coefficients of each sample, which its outliers and holes leave unchanged."""
        return self._apply(X)[:, :-1]

    def score_samples(self, X: Any) -> Any:
        """Minus the score of each sample: -1 for noise alone, and lower the more abnormal."""
        return -self._apply(X)[:, -1]

    def inverse_transform(self, X: Any) -> Any:
        """The clean samples that have the given coefficients."""
        check_is_fitted(self)
        rows = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        if rows.shape[1] != self._n_features_out:
            raise ValueError(f"X has {rows.shape[1]} features, but the model has {self._n_features_out} coefficients")
        low = np.empty((len(rows), *self.model_.shape[1:]))
        _native.call("expand", model=self.model_.arrays, x=rows, out={"low_rank": low})
        return low if self.sample_shape is None else low.reshape(len(low), -1)
