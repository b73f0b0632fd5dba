import numpy as np
import pytest
from conftest import error, plant
from sklearn.utils.estimator_checks import parametrize_with_checks

from tensift.sklearn import RobustTucker


# The checks' data have no low-rank structure.
@pytest.mark.filterwarnings("ignore::tensift.FailedFitWarning")
@parametrize_with_checks([RobustTucker(), RobustTucker(1), RobustTucker(1, method="hooi")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("rank", "features"), [(3, 3), (("all", 3, 3), 9)])
def test_outliers_and_holes_leave_coefficients_unchanged(rank, features):
    x, low, _ = plant((60, 20, 25), (3, 3, 3))
    x, low = x.reshape(60, -1), low.reshape(60, -1)
    x[50:, ::7] = np.nan
    transformer = RobustTucker(rank, sample_shape=(20, 25)).fit(x[:50])
    coefficients = transformer.transform(x[50:])
    assert coefficients.shape == (10, features) == (10, len(transformer.get_feature_names_out()))
    assert error(coefficients, transformer.transform(low[50:])) < 1e-4
    assert error(transformer.inverse_transform(coefficients), low[50:]) < 1e-4


def test_abnormal_samples_score_lowest():
    x = plant((60, 20, 25), (3, 3, 3), outliers=0, noise=0.05)[0]
    transformer = RobustTucker().fit(x[:50])
    x[54], x[57] = x[54, ::-1], np.nan
    scores = transformer.score_samples(x[50:])
    assert np.isnan(scores[7])
    assert scores[4] < -5
    assert np.allclose(np.delete(scores, [4, 7]), -1, atol=0.2)
