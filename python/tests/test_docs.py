"""Runs the manual's examples, on the data that they name."""

import re
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from conftest import error, plant

import tensift


def examples(page):
    return re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_python_page(planted, capsys):
    x, low, _ = planted
    np.save("big.npy", x)
    names = {
        "flux": xr.DataArray(x, dims=["time", "lat", "lon"], coords={"time": range(30)}),
        "land": np.eye(40, 50, dtype=bool),
        "frames": np.broadcast_to(np.arange(48, dtype=np.uint8)[:, None], (10, 32, 48, 3)),
        "images": plant((24, 64, 64), (20, 12, 12))[0].reshape(24, -1),
        "people": ["a", "b"] * 12,
    }
    for example in examples("python.md"):
        exec(example, names)
    assert capsys.readouterr().out == "recovered (2, 2, 2)\n"
    assert error(np.load("low.npy"), low) < 1e-5
    assert names["parts"].masks.shape == (10, 32, 48)
    assert names["pipeline"].predict(names["images"]).shape == (24,)


def test_the_dask_page(planted):
    x, low, _ = planted
    da.from_array(x, chunks=20).to_zarr("cube.zarr")
    names = {"__name__": "__main__", "slabs": x[:12, :5, :5]}
    try:
        for example in examples("dask.md"):
            if "cluster.scale" not in example:  # those need SLURM or Kubernetes
                exec(
                    example.replace("Client()", 'Client(n_workers=2, host="127.0.0.1", dashboard_address=None)'), names
                )
        assert error(da.from_zarr("clean.zarr"), low) < 1e-5
        assert names["result"].summary["optimal"]
    finally:
        if "client" in names:
            names["client"].close()


@pytest.mark.parametrize("options", [{}, {"merge_axes": (0, 2)}, {"rank": ("all", 3, 4)}])
def test_the_model_file_page(planted, options):
    result = tensift.fit(planted[0], **options)
    result.save("model.npz")
    names = {}
    (example,) = examples("model-file.md")
    exec(example, names)
    assert error(names["low"], result.low_rank()) < 1e-12
