import pickle
import tracemalloc

import numpy as np
import pytest
import tensorly
from conftest import error, plant

import tensift


def test_recovers_a_planted_split(planted):
    x, low, hit = planted
    before = x.copy()
    result = tensift.fit(x)
    assert (result.verdict, result.rank) == ("recovered", (2, 3, 4))
    assert error(result.low_rank(), low) < 1e-5
    assert error(result.sparse(), x - low) < 1e-5
    assert np.array_equal(result.outliers(), hit)
    assert error(np.einsum("abc,ia,jb,kc->ijk", result.core, *result.factors, optimize=True), low) < 1e-5
    assert error(tensorly.tucker_to_tensor(result.to_tensorly()), low) < 1e-5
    assert np.array_equal(result.coefficients(), result.factors[0])
    assert np.array_equal(x, before)


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLefdg", ">f8", ">i2"])
def test_every_real_type_gives_the_fit_of_its_values(planted, dtype):
    x = np.abs(10 * planted[0]).clip(0, 127).astype(dtype)
    result, reference = (tensift.fit(values, 3, "hosvd") for values in (x, x.astype(np.float64)))
    assert np.array_equal(result.core, reference.core)
    assert result.low_rank().dtype == (np.float32 if dtype in "ef" else np.float64)


def packed(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = x
    return records["value"]


@pytest.mark.parametrize(
    "arrange",
    [np.asfortranarray, lambda x: x[::-1, 1::2, ::-3], lambda x: x.transpose(1, 2, 0), lambda x: x[:, None], packed],
)
def test_any_strides(arrange):
    x, low, hit = plant((110, 100, 100), (2, 2, 2))
    result = tensift.fit(arrange(x))
    assert error(result.low_rank(), arrange(low)) < 1e-5
    assert np.array_equal(result.outliers(), arrange(hit))


def test_a_broadcast_terabyte_is_read_in_place():
    plane = plant((300, 400), (2, 2), outliers=0)[0].astype(np.float32)
    result = tensift.fit(np.broadcast_to(plane[:, None, None], (300, 1500, 1500, 400)), (2, 1, 1, 2))
    assert result.verdict == "recovered"


def test_memory_maps_in_and_out_are_not_copied(tmp_path):
    x, low, _ = plant((120, 100, 100), (2, 2, 2))
    np.save(tmp_path / "x.npy", np.asfortranarray(x, np.float32))
    mapped = np.ma.masked_array(np.load(tmp_path / "x.npy", mmap_mode="r"), x > 3)
    out = np.lib.format.open_memmap(tmp_path / "low.npy", "w+", np.float32, x.shape)
    tracemalloc.start()
    assert tensift.fit(mapped, 2).low_rank(out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 4
    assert error(out, low) < 1e-4


def test_the_ways_to_mark_missing_entries_agree(planted):
    x, low, _ = planted
    holes = np.random.default_rng(1).random(x.shape) < 0.2
    junk, half = np.where(holes, -999, x), holes & (np.arange(50) < 25)
    reference = tensift.fit(np.where(holes, np.nan, x))
    assert error(reference.low_rank(), low) < 1e-5
    for result in (
        tensift.fit(np.ma.masked_array(junk, holes)),
        tensift.fit(junk, mask=holes),
        tensift.fit(junk, missing=-999),
        tensift.fit(np.where(holes, -np.inf, x), missing=-np.inf),
        tensift.fit(np.ma.masked_array(junk, half), mask=holes & ~half),
    ):
        assert np.array_equal(result.core, reference.core)
        assert np.array_equal(result.sparse(), reference.sparse())


@pytest.mark.parametrize("method", tensift.methods())
def test_every_method(method, tmp_path):
    x = plant((12, 20, 18), (1, 1, 1), outliers=0)[0]
    result = tensift.fit(x, None if method == "admm" else 1, method)
    result.save(tmp_path / "model.npz")
    assert error(tensift.load(tmp_path / "model.npz").low_rank(), x) < 1e-3
    assert error(tensorly.tucker_to_tensor(result.to_tensorly()).reshape(x.shape), x) < 1e-3
    with np.load(tmp_path / "model.npz") as saved:
        assert set(saved) == set(result.arrays)


def test_every_option_reaches_go(planted):
    given = {"mask", "missing", "progress", "client", "merge_axes", "sample_axis"}  # other tests cover these
    for method, options in {
        "rtcur": dict(sampling="chidori", resample=True, oversample=4, decay=0.8, threshold=9, tol=1e-3),
        "hosvd": dict(max_error=0.5, sequential=True, threads=np.int64(1), seed=3),
        "admm": dict(convex=True),
        "hooi": dict(max_iterations=500),
        "l1-exact": dict(time_limit=0.01),
    }.items():
        rank = None if method in ("hosvd", "admm", "l1-exact") else (2, 3, 4)
        assert tensift.fit(planted[0], rank, method, **options).summary["method"] == method
        given |= set(options)
    assert given == tensift.Options.__optional_keys__


def test_merged_and_uncompressed_axes(planted):
    x, low, _ = planted
    result = tensift.fit(x, (3, 3), merge_axes=(0, -1))
    assert result.axes == ((0, 2), (1,))
    assert [factor.shape for factor in result.factors] == [(1500, 3), (40, 3)]
    kept = tensift.fit(x, (2, 3, "all"))
    assert kept.sample_axis == 2
    assert np.array_equal(kept.factors[2], np.eye(50))
    assert kept.coefficients().shape == (50, 6)
    assert error(kept.low_rank(), low) < 1e-5


def test_apply_scores_and_stored_models(tmp_path):
    x, low, _ = plant((70, 30, 30), (3, 3, 3), outliers=0.01, noise=0.01)
    fitted = tensift.fit(x[:50], 3)
    fitted.save(tmp_path / "model.mat")
    x[60] = np.random.default_rng(0).standard_normal((30, 30))
    for model in (fitted, tensift.load(tmp_path / "model.mat"), pickle.loads(pickle.dumps(fitted.model))):
        new = model.apply(x[50:])
        assert new.scores().argmax() == 10
        assert error(new.low_rank()[:10], low[50:60]) < 0.01
        assert error(model.apply(x[55]).low_rank(), low[55:56]) < 0.01
        assert np.array_equal(model.split(x[:50]).sparse(), fitted.sparse())
    assert fitted.scores(-1).shape == (30,)


def test_a_failed_fit_warns():
    with pytest.warns(tensift.FailedFitWarning, match="no low-rank structure") as warned:
        assert tensift.fit(np.random.default_rng(0).standard_normal((30, 30, 30))).verdict == "failed"
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: tensift.fit(x + 0j), TypeError, "real numbers"),
        (lambda x: tensift.fit("data.npy"), TypeError, "real numbers"),
        (lambda x: tensift.fit(None), TypeError, "real numbers"),
        (lambda x: tensift.fit(1.0), ValueError, "at least 2 axes"),
        (lambda x: tensift.fit(x[0, 0]), ValueError, "at least 2 axes"),
        (lambda x: tensift.fit(x[:0]), ValueError, "empty"),
        (lambda x: tensift.fit(x * np.nan), ValueError, "every entry is missing"),
        (lambda x: tensift.fit(x, 99), ValueError, "above the length"),
        (lambda x: tensift.fit(x, 2.5), TypeError, "whole number"),
        (lambda x: tensift.fit(x, method="magic"), ValueError, "unknown method"),
        (lambda x: tensift.fit(x, tolerance=1e-3), TypeError, "unknown option 'tolerance'"),
        (lambda x: tensift.fit(x, decay=0.5), ValueError, "does not use decay"),
        (lambda x: tensift.fit(x, tol=np.nan), ValueError, "tol must be finite"),
        (lambda x: tensift.fit(x, seed="one"), ValueError, "seed cannot be a string"),
        (lambda x: tensift.fit(x, sample_axis=3), ValueError, "no axis 3"),
        (lambda x: tensift.fit(x, mask=np.zeros((3, 3))), ValueError, "the mask has shape"),
        (lambda x: tensift.fit(x).apply(x[:, :5]), ValueError, "other axes must agree"),
        (lambda x: tensift.fit(x).split(x[:5]), ValueError, "the input has shape"),
        (lambda x: tensift.fit(x, -1), ValueError, "at least 1"),
        (lambda x: tensift.fit(x).save("no/such/folder.npz"), FileNotFoundError, "no such"),
        (lambda x: tensift.fit(x).low_rank(out=np.empty(3)), ValueError, "out has shape"),
        (lambda x: tensift.fit(x).low_rank(dtype=np.int32), ValueError, "float64 or float32"),
        (lambda x: tensift.fit(x).low_rank(out=np.broadcast_to(0.0, x.shape)), ValueError, "written to"),
        (lambda x: tensift.fit(x).low_rank(out=x), ValueError, "shares memory"),
        (lambda x: tensift.load("no-such-model.npz"), FileNotFoundError, "no-such-model"),
    ],
)
def test_bad_calls_raise_ordinary_exceptions(planted, call, kind, text):
    with pytest.raises(kind, match=text):
        call(planted[0])


@pytest.mark.parametrize("name", ["model.npz", "model.mat"])
def test_a_loaded_model_keeps_its_cur_parts(planted, tmp_path, name):
    fitted = tensift.fit(planted[1], (2, 3, 4), "cur")
    fitted.save(tmp_path / name)
    tensift.load(tmp_path / name).save(tmp_path / "again.npz")
    with np.load(tmp_path / "again.npz") as again:
        for part in ("cur_R", "cur_C_0", "cur_U_1", "cur_I_2", "cur_J_0"):
            np.testing.assert_array_equal(again[part], fitted.arrays[part], strict=True)
