import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from conftest import error, plant
from distributed import Client, LocalCluster

import tensift

MEMORY_LIMIT = 400e6


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit=MEMORY_LIMIT, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def noisy():
    return plant((120, 100, 100), (3, 3, 3), noise=0.05)


def watched(x, reads):
    """The array, noting each chunk that is computed."""

    def note(chunk, block_id=None):
        reads.append(block_id)
        return chunk

    return x.map_blocks(note, meta=x._meta)


def test_an_exact_fit_reads_few_chunks_and_its_parts_are_lazy():
    x, low, hit = plant((360, 240, 240), (2, 2, 2))
    reads = []
    chunks = watched(da.from_array(x, 20, name=False), reads)
    result = tensift.fit(chunks, 2)
    assert result.verdict == "recovered"
    assert len(set(reads)) < chunks.npartitions / 4
    reads.clear()
    corner, parts = np.s_[25:40, :20, 70:80], (result.low_rank(), result.outliers())
    assert error(parts[0][corner], low[corner]) < 1e-5
    assert not reads
    assert np.array_equal(parts[1][corner].compute(), hit[corner])
    assert reads == [(1, 0, 3)]


@pytest.mark.parametrize(
    ("chunks", "options"),
    [
        ((50, 100, 100), {}),
        (((1, 0, 70, 49), (30, 70), (45, 45, 10)), {"rank": ("all", 3, 3)}),
        ((60, 40, 50), {"rank": 3, "merge_axes": (0, 2)}),
    ],
)
def test_a_refined_fit_matches_the_local_one(noisy, chunks, options):
    x, low, _ = noisy
    holes = np.random.default_rng(1).random(x.shape) < 0.1
    x = np.where(holes & (x > 0), -999, np.where(holes, 7, x) * 1e200)
    options = options | {"mask": holes & (x > 0), "missing": -999}
    local, spread = tensift.fit(x, **options), tensift.fit(da.from_array(x, chunks, name=False), **options)
    assert (spread.rank, spread.verdict) == (local.rank, local.verdict)
    assert error(spread.low_rank() / 1e200, local.low_rank() / 1e200) < 0.6 * error(local.low_rank() / 1e200, low)
    same = spread.split(x, mask=options["mask"], missing=-999)
    assert np.allclose(spread.sparse() / 1e200, same.sparse() / 1e200)
    assert np.allclose(spread.scores(2), same.scores(2))


@pytest.mark.parametrize("method", ["rtcur", "hooi"])
def test_other_methods(method):
    x = plant((120, 100, 100), (3, 3, 3), outliers=0)[0]
    result = tensift.fit(da.from_array(x, ((50, 70), (100,), (60, 40)), name=False), 3, method)
    assert error(result.low_rank(), x) < 1e-4


def test_apply_and_an_unobserved_slice(noisy):
    x, low, _ = noisy
    holes = np.broadcast_to(np.arange(120)[:, None, None] == 7, x.shape)
    new = tensift.fit(x[:20], 3).apply(da.from_array(np.ma.masked_array(x, holes), 50, asarray=False, name=False))
    assert new.summary["unobserved"] == [{"axis": 0, "index": 7}]
    assert error(new.low_rank()[8:], low[8:]) < 0.01


def test_errors_of_chunks_reach_the_caller():
    def unreadable(chunk):
        raise PermissionError("no entry")

    x = da.ones((200, 100, 100), chunks=50)
    with pytest.raises(PermissionError, match="no entry"):
        tensift.fit(x.map_blocks(unreadable, meta=x._meta))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tensift.fit(x[x[:, 0, 0] > 0])


def test_a_zarr_larger_than_any_worker_with_a_worker_killed(client, tmp_path):
    shape, rng = (560, 320, 320), np.random.default_rng(0)
    a, b, c = (rng.standard_normal((size, 2)) for size in shape)
    planes = np.einsum("jr,kr->rjk", b, c)
    errors = 0.1 * rng.standard_normal((20, 320, 320)) + 9 * (rng.random((20, 320, 320)) < 0.05)
    store = zarr.create_array(tmp_path / "x.zarr", shape=shape, chunks=(20, 320, 320), dtype="f8", compressors=None)
    for i in range(0, 560, 20):
        store[i : i + 20] = np.tensordot(a[i : i + 20], planes, 1) + np.roll(errors, rng.integers(errors.size))
    x = da.from_zarr(tmp_path / "x.zarr")
    assert x.nbytes > MEMORY_LIMIT
    victims = list(client.run(os.getpid).values())[:1]

    def kill(stage, done, total):
        if stage.startswith("refining") and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = tensift.fit(x, 2, client=client, progress=kill)
    assert not victims
    assert result.summary["entries_read"] > 2 * x.size
    part = result.low_rank()[100:140].compute(scheduler=client)
    assert error(part, np.tensordot(a[100:140], planes, 1)) < 1e-3
    assert result.outliers().mean().compute(scheduler=client) == pytest.approx(0.05, abs=1e-3)
    # The loss of a worker changes no bit.
    assert np.array_equal(result.core, tensift.fit(x, 2).core)


def test_exact_search_spreads_over_a_client(client):
    x = np.random.default_rng(0).standard_normal((33, 8, 8))
    client.wait_for_workers(2)

    def executed():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before, local = executed(), tensift.fit(x, 1, "l1-exact")
    spread = tensift.fit(x, 1, "l1-exact", client=client)
    assert all(count > before[worker] for worker, count in executed().items())
    assert spread.summary["optimal"]
    assert spread.summary["objective"] == pytest.approx(local.summary["objective"], rel=1e-12)

    cut = tensift.fit(np.tile(x, (3, 1, 1)) + np.roll(x, 1).repeat(3, 0), 1, "l1-exact", client=client, time_limit=1)
    assert (cut.summary["optimal"], cut.summary["stop_reason"]) == (False, "time limit")
    with pytest.raises(ValueError, match="does not use workers"):
        tensift.fit(x, client=client)
