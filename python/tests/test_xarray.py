import numpy as np
import pytest
import xarray
from conftest import error

import tensift


@pytest.fixture
def labelled(planted):
    days = np.datetime64("2020-01-01") + np.arange(30)
    coords = {"day": days, "site": [f"s{i}" for i in range(40)], "height": ("site", np.arange(40.0))}
    return xarray.DataArray(planted[0], coords, ("day", "site", "band"), "flux", {"units": "W"})


@pytest.mark.parametrize("lazy", [False, True])
def test_labels_survive(labelled, planted, lazy):
    result = tensift.fit(labelled.chunk(day=7) if lazy else labelled)
    low = result.low_rank()
    assert (low.chunks is not None) == lazy
    xarray.testing.assert_identical(low, labelled.copy(data=low.data))
    assert error(low, planted[1]) < 1e-5
    assert result.outliers().sel(site="s3").sum() == planted[2][:, 3].sum()
    assert result.factors[1].sel(site="s3").height == 3
    assert result.scores("site").dims == ("site",)
    assert result.coefficients().dims == ("day", "component")


def test_the_report_has_the_labels(labelled, tmp_path):
    tensift.fit(labelled).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(word in page for word in ("flux", "site", "2020-01-", "recovered"))


def test_axes_go_by_name(labelled):
    result = tensift.fit(labelled, 2, merge_axes=["site", "band"], sample_axis="day")
    assert result.factors[1].dims == ("site_band", "component")
    assert np.array_equal(result.factors[1].sel(site="s1", band=2), result.arrays["factor_1"][52])


def test_a_labelled_mask_is_broadcast_by_name(labelled):
    assert 'slice "s5" of axis 1' in tensift.fit(labelled, mask=labelled.site == "s5").reason
    with pytest.raises(ValueError, match="align"):
        tensift.fit(labelled, mask=(labelled.site == "s5")[::-1])


def test_new_samples_must_line_up(labelled, planted):
    model = tensift.fit(labelled[:20])
    new = model.apply(labelled[20:].transpose("band", "day", "site")).low_rank()
    assert error(new, planted[1][20:]) < 1e-4
    assert np.array_equal(new.day, labelled.day[20:])
    assert model.apply(labelled[25]).low_rank().day == labelled.day[25]
    with pytest.raises(ValueError, match="labels along axis 1"):
        model.apply(labelled[20:, ::-1])
    with pytest.raises(ValueError, match="dimensions"):
        model.apply(labelled.rename(site="place"))
