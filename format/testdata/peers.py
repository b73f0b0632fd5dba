"""Python's libraries as writers and readers of test files. Usage: peers.py write|read FOLDER

"write" leaves files, and beside each the .npy that its library reads from it. A name may end in @ and a variable.
"""

import os
import sys

import h5py
import numpy as np
import scipy.io
import scipy.sparse
import tifffile
from PIL import Image


def pattern(*shape):
    return (np.arange(np.prod(shape)) * 7 % 101).reshape(shape)


def expect(name, array, var=""):
    np.save(f"want/{name}@{var.replace('/', '+')}.npy", np.ascontiguousarray(array, float))


def write_numpy(x):
    for i, array in enumerate([x.astype(">f4"), x.astype("f2"), x > 50, np.asfortranarray(x.astype(">i2"))]):
        with open(f"{i}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + i % 3, 0))
        expect(f"{i}.npy", array)
    np.savez_compressed("z.npz", x=x, names=["a", "b"], scale=2.0)
    expect("z.npz", x)


def write_matlab(x):
    matrix, factors = x[0] * (x[0] > 60.0), np.empty(3, object)
    factors[:] = [pattern(size, 2) for size in x.shape]
    nested = {"s": {"t": {"x": x}, "note": "text"}, "c": np.array([1, matrix > 0], object)}
    nested["sp"] = scipy.sparse.csc_array(matrix)
    nested["list"] = {"subs": np.argwhere(x) + 1, "vals": x[x != 0][:, None], "size": x.shape}
    nested["cp"] = {"lambda": [2, 3], "u": factors}
    nested["tucker"] = {"core": {"data": pattern(2, 2, 2), "size": [2, 2, 2]}, "u": factors}
    for name in ("plain.mat", "packed.mat"):
        scipy.io.savemat(name, nested, do_compression=name == "packed.mat")
        for var, array in {"s.t.x": x, "s": x, "c{2}": matrix > 0, "sp": matrix, "list": x}.items():
            expect(name, array, var)
        expect(name, np.einsum("r,ir,jr,kr", [2, 3], *factors), "cp")
        expect(name, np.einsum("abc,ia,jb,kc", pattern(2, 2, 2), *factors), "tucker")
    scipy.io.savemat("v4.mat", {"m": matrix.astype("u2"), "sp": nested["sp"]}, format="4")
    expect("v4.mat", matrix, "m")
    expect("v4.mat", matrix, "sp")


def write_hdf5(x):
    chunks = {"chunks": (2, 16, 9)}
    noise = np.random.default_rng(0).integers(0, 256, x.shape)
    sets = {
        "g/big": (x.astype(">f8"), {}),
        "half": (x.astype("f2"), {}),
        "long": (x.astype(np.longdouble), {}),
        "bool": (x > 50, chunks),
        "scaled": (x, chunks | {"scaleoffset": 0}),
        "incompressible": (noise.astype("u1"), chunks | {"compression": "lzf"}),
    }
    for dtype in ("u2", ">i4", "f8"):
        for method in ("gzip", "lzf"):
            options = {"compression": method, "shuffle": True, "fletcher32": dtype != "u2"}
            sets[method + dtype[-2:]] = ((x / 3 + 300 * noise).astype(dtype), chunks | options)
    for version in ("earliest", "v110"):
        with h5py.File(f"{version}.h5", "w", libver=(version, "v110")) as file:
            for var, (array, options) in sets.items():
                file.create_dataset(var, data=array, **options)
            file.create_dataset("holes", x.shape, "f4", fillvalue=5, **chunks)[:2, :20] = 1
            file["g/loop"], file["dangling"] = h5py.SoftLink("/"), h5py.SoftLink("/none")
            for var in [*sets, "holes"]:
                expect(f"{version}.h5", file[var][...], var)
    with h5py.File("link.h5", "w") as file:
        file["x"] = h5py.ExternalLink("v110.h5", "g/big")
    expect("link.h5", x)
    write_matlab_73(x)


def write_matlab_73(x):
    with h5py.File("v73.mat", "w", userblock_size=512) as file:
        file["s/x"], file["#refs#/a"] = x.T, x[0].T
        file["c"] = np.array([[file["#refs#/a"].ref]] * 2, h5py.ref_dtype)
        for var, name in {"s": "struct", "s/x": "int64", "#refs#/a": "int64", "c": "cell"}.items():
            file[var].attrs["MATLAB_class"] = np.bytes_(name)
    with open("v73.mat", "r+b") as file:
        file.write(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    expect("v73.mat", x, "s.x")
    expect("v73.mat", x[0], "c{2}")


def write_tiff(x):
    cases = [
        (x.astype("u2"), {"byteorder": ">", "compression": "zlib", "predictor": True, "rowsperstrip": 7}),
        (x.astype("f4"), {"bigtiff": True, "tile": (16, 16)}),
        (x.astype("i4"), {"metadata": None}),
        (x > 50, {}),
        (pattern(2, 5, 6, 7).astype("u1"), {"imagej": True, "metadata": {"axes": "TZYX"}}),
        (pattern(2, 3, 6, 7).astype("u1"), {"photometric": "rgb", "planarconfig": "separate"}),
    ]
    for i, (array, options) in enumerate(cases):
        tifffile.imwrite(f"{i}.tif", array, **options)
        expect(f"{i}.tif", array)
    noise = np.random.default_rng(0).integers(0, 9, (150, 200))
    for method, dtype, predictor in [("tiff_lzw", "u1", 2), ("packbits", "u1", 1), ("tiff_adobe_deflate", "f4", 3)]:
        Image.fromarray(noise.astype(dtype)).save(f"{method}.tif", compression=method, tiffinfo={317: predictor})
        expect(f"{method}.tif", noise)


def write_images():
    noise = np.random.default_rng(0).integers(0, 256, (12, 14, 3), np.uint8)
    photo = Image.fromarray(noise).resize((53, 37), Image.Resampling.BICUBIC)
    cases = [(f"{mode}.png", photo.convert(mode), {}) for mode in ("RGB", "RGBA", "P", "L", "LA", "1")]
    cases += [(f"{mode}.{end}", photo.convert(mode), {}) for mode in ("RGB", "L") for end in ("bmp", "pnm", "jpg")]
    cases += [(f"{s}.jpg", photo, {"subsampling": s, "quality": 98, "restart_marker_blocks": 3}) for s in range(3)]
    for name, image, options in cases:
        image.save(name, **options)
        expect(name, Image.open(name).convert("L" if name[0] in "L" or name == "1.png" else "RGB"))
    for name in ("deep.png", "deep.pgm"):
        Image.fromarray(300 * pattern(5, 6).astype("u2")).save(name)
        expect(name, 300 * pattern(5, 6))


def write():
    os.mkdir("want")
    x = pattern(5, 40, 21)
    for writer in (write_numpy, write_matlab, write_hdf5, write_tiff):
        writer(x)
    write_images()


def read():
    for dtype in ("float64", "float16", "uint8", "int32"):
        x = pattern(2, 4, 5, 3)
        frames = np.array([tifffile.imread(f"{dtype}/{name}") for name in sorted(os.listdir(dtype)) if ".tif" in name])
        if dtype == "uint8":
            frames = np.array([Image.open(f"{dtype}/{name}") for name in sorted(os.listdir(dtype))])
        arrays = [np.load(f"{dtype}.npy"), np.load(f"{dtype}.npz")["data"], h5py.File(f"{dtype}.h5")["data"], frames]
        for array in [*arrays, tifffile.imread(f"{dtype}.tif")]:
            np.testing.assert_array_equal(array, x.astype(dtype), strict=True)
        np.testing.assert_array_equal(scipy.io.loadmat(f"{dtype}.mat")["data"], x)
        np.testing.assert_array_equal(np.loadtxt(f"{dtype}.csv", delimiter=",", skiprows=1)[:, -1], x.ravel())


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    {"write": write, "read": read}[sys.argv[1]]()
