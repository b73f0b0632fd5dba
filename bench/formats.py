"""Reading each format beside its Python library.

The library's time is one call, in a running interpreter, that returns the array. tensift's is a whole process (info).
Where tensift maps the file or reads it by chunk, only using the entries reads them. There both sides also take the
range and the mean (--stats), and the note gives the library's time without that.
"""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.ndimage
import tifffile
from PIL import Image

from harness import SCRATCH, Array, Row, duration, planted, seconds, timed

Readers = dict[str, Callable[[Path], Any]]
# Uncompressed counts are repeated to 220 MB, as large as the float64 files, so that starting a process is a small part.
COPIES = 6


def compare(job: str, path: Path, readers: Readers, *flags: object) -> Row:
    times = {name: seconds(functools.partial(read, path), 0.5) for name, read in readers.items()}
    peer = min(times, key=times.__getitem__)
    theirs, note = times[peer], ""
    if "--stats" in flags:
        theirs, note = seconds(lambda: stats(readers[peer](path)), 0.5), f"reading alone: {duration(theirs)}"
    return timed("info", path, *flags, budget=0.7).row(job, peer, theirs, note)


def stats(values: Array) -> object:
    x = np.asarray(values)
    return x.min(), x.max(), x.mean()


def clip(rng: np.random.Generator, frames: int) -> Array:
    """A camera that pans over a smooth scene, with sensor noise, so that it compresses as real frames do."""
    scene = scipy.ndimage.gaussian_filter(rng.standard_normal((480, 640 + frames, 3)), (4, 4, 1))
    scene = 128 + 40 * scene / scene.std()
    moving = (scene[:, t : t + 640] + rng.standard_normal((480, 640, 1)) for t in range(frames))
    return np.array([frame.clip(0, 255).astype(np.uint8) for frame in moving])


def read_hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return file["x"][...]


def containers(x: Array, counts: Array) -> Iterator[Row]:
    npy, npz, mat, h5, raw = (SCRATCH / f"x.{end}" for end in ("npy", "npz", "mat", "h5", "raw"))
    np.save(npy, x)
    yield compare(".npy, float64", npy, {"NumPy": np.load}, "--stats")
    np.tile(counts, (COPIES, 1, 1)).tofile(raw)
    shape = ",".join(map(str, (COPIES * len(counts), *counts.shape[1:])))
    flags = ["--shape", shape, "--dtype", "uint16", "--stats"]
    yield compare("raw, uint16", raw, {"NumPy": lambda p: np.fromfile(p, "u2")}, *flags)
    np.savez_compressed(npz, x=counts)
    yield compare(".npz, compressed uint16", npz, {"NumPy": lambda p: np.load(p)["x"]})
    scipy.io.savemat(mat, {"x": x})
    yield compare("MAT v5, float64", mat, {"SciPy": lambda p: scipy.io.loadmat(p)["x"]}, "--stats")
    scipy.io.savemat(mat, {"x": x[:40]}, do_compression=True)
    yield compare("MAT v7, compressed float64", mat, {"SciPy": scipy.io.loadmat})
    layouts: list[tuple[str, Array, dict[str, object]]] = [
        ("contiguous float64", x, {}),
        ("chunked float64", x, {"chunks": True}),
        ("shuffled gzip uint16", counts, {"compression": "gzip", "shuffle": True}),
        ("LZF uint16", counts, {"compression": "lzf", "shuffle": True}),
    ]
    for name, data, options in layouts:
        with h5py.File(h5, "w") as file:
            file.create_dataset("x", data=data, **options)
        yield compare(f"HDF5, {name}", h5, {"h5py": read_hdf5}, "--stats")


def images(frames: Array, counts: Array) -> Iterator[Row]:
    stack = SCRATCH / "x.tif"
    opencv: Readers = {"OpenCV": lambda p: cv2.imreadmulti(str(p), flags=cv2.IMREAD_UNCHANGED)[1]}
    tifffile.imwrite(stack, np.tile(counts, (COPIES, 1, 1)))
    yield compare("TIFF, uint16", stack, opencv | {"tifffile": tifffile.imread}, "--stats")
    tifffile.imwrite(stack, counts, compression="zlib", predictor=True)
    threaded = functools.partial(tifffile.imread, maxworkers=cv2.getNumberOfCPUs())
    yield compare("TIFF, Deflate uint16", stack, opencv | {"tifffile": threaded})
    cv2.imwritemulti(str(stack), list(frames))
    yield compare("TIFF, LZW RGB", stack, opencv)
    for extension in ("png", "jpg", "bmp", "ppm"):
        folder = SCRATCH / extension
        folder.mkdir(exist_ok=True)
        for t, frame in enumerate(frames):
            Image.fromarray(frame).save(folder / f"{t}.{extension}", quality=90, compress_level=3)
        readers: Readers = {
            "Pillow": lambda p: np.array([Image.open(name) for name in p.iterdir()]),
            "OpenCV": lambda p: np.array([cv2.imread(str(name)) for name in p.iterdir()]),
        }
        yield compare(f"folder of .{extension}", folder, readers)


def texts(rng: np.random.Generator) -> Iterator[Row]:
    csv, tns = SCRATCH / "x.csv", SCRATCH / "x.tns"
    readers: Readers = {"pandas": pd.read_csv, "NumPy": functools.partial(np.loadtxt, delimiter=",")}
    for digits in (6, 17):
        np.savetxt(csv, rng.standard_normal((10_000, 200)), f"%.{digits}g", ",")
        yield compare(f"CSV matrix, {digits} digits", csv, readers)
    index = np.indices((100, 400, 24)).reshape(3, -1) + 1
    table = pd.DataFrame({"station": [f"s{i}" for i in index[0]], "day": index[1], "hour": index[2]})
    table["flow"] = rng.random(len(table)).round(4)
    table.to_csv(csv, index=False)
    yield compare("CSV long table", csv, {"pandas": pd.read_csv}, "--axes", "station,day,hour")
    np.savetxt(tns, np.c_[index.T, table["flow"]], "%g")
    yield compare(".tns", tns, {"pandas": functools.partial(pd.read_csv, sep=" "), "NumPy": np.loadtxt})


def rows(rng: np.random.Generator) -> Iterator[Row]:
    x, _ = planted(rng, (300, 300, 300), (3, 3, 3))
    frames = clip(rng, 60)
    counts = rng.poisson(8.0 * frames[..., 0]).astype(np.uint16)
    yield from containers(x, counts)
    yield from images(frames, counts)
    yield from texts(rng)
