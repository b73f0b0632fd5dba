import numpy as np
import pytest
import xarray

import tensift


@pytest.fixture
def clip():
    """A white square that crosses a still scene. Returns the frames, the scene and the square's masks."""
    rows, columns = np.mgrid[:60, :160]
    scene = np.stack([40 + rows, 30 + columns // 2, 60 + (rows + columns) % 30], -1).astype(np.uint8)
    masks = np.zeros((48, 60, 160), bool)
    for t in range(48):
        masks[t, 20:36, 3 * t : 3 * t + 16] = True
    return np.where(masks[..., None], np.uint8(250), scene), scene, masks


@pytest.mark.parametrize("convert", [np.asarray, lambda x: np.asfortranarray(x / 255)])
@pytest.mark.parametrize("options", [{}, {"method": "rtcur", "rank": 1, "window": 48, "seed": 1, "threads": 1}])
def test_finds_the_scene_and_the_square(clip, convert, options):
    frames, scene, masks = clip
    parts = tensift.separate_video(convert(frames), **options)
    assert parts.verdict != "failed"
    assert np.abs(parts.background.astype(int) - scene).mean() < 1
    assert (parts.masks ^ masks).sum() < 0.3 * masks.sum()
    assert np.array_equal(parts.foreground, frames * parts.masks[..., None])


def test_labels_and_chosen_parts(clip):
    frames = xarray.DataArray(clip[0], {"time": np.arange(48) / 25, "rgb": list("rgb")}, ("time", "y", "x", "rgb"))
    out = np.zeros(clip[2].shape, bool)
    parts = tensift.separate_video(frames.chunk(time=10), out={"masks": out})
    assert parts.background is None
    assert parts.masks.dims == ("time", "y", "x")
    assert parts.masks.data is out
    assert np.array_equal(out.view(np.uint8), tensift.separate_video(clip[0]).masks)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda x: tensift.separate_video(x[0, 0]), "a clip needs the shape"),
        (lambda x: tensift.separate_video(x, out={"masks": np.empty(3, bool)}), "of shape"),
        (lambda x: tensift.separate_video(x, out={"background": x}), "shares memory"),
        (lambda x: tensift.separate_video(x, window=2), "window must be"),
    ],
)
def test_bad_calls(clip, call, text):
    with pytest.raises(ValueError, match=text):
        call(clip[0])
