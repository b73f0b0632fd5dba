"""Whole `tensift video` processes beside OpenCV's MOG2, which gets decoded frames and pays no start-up."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from harness import SCRATCH, Array, Row, save, seconds, timed


def traffic(rng: np.random.Generator, frames: int, height: int, width: int) -> tuple[Array, Array]:
    """Boxes that cross a textured scene in fading light, and their masks."""
    scene = cv2.resize(rng.uniform(70, 190, (24, 32, 3)), (width, height)) + rng.normal(0, 5, (height, width, 1))
    noise = rng.normal(0, 3, (height + frames, width, 3))
    side = height // 7
    boxes = [
        (rng.integers(height - side), rng.random(), rng.uniform(-3, 3), rng.choice([15, 240], 3)) for _ in range(6)
    ]
    clip, truth = np.empty((frames, height, width, 3), np.uint8), np.zeros((frames, height, width), bool)
    for t in range(frames):
        frame = scene.copy()
        for top, start, speed, colour in boxes:
            left = int((start + speed * t / frames) % 1 * width)
            frame[top : top + side, left : left + side] = colour
            truth[t, top : top + side, left : left + side] = True
        clip[t] = (frame * (1 - 0.2 * t / frames) + noise[t : t + height]).clip(0, 255)
    return clip, truth


def f_measure(masks: Array, truth: Array) -> float:
    return float(2 * np.count_nonzero(truth & masks) / (np.count_nonzero(masks) + np.count_nonzero(truth)))


def mog2(clip: Array) -> list[Array]:
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return [subtractor.apply(frame) for frame in clip]


def rows(rng: np.random.Generator) -> Iterator[Row]:
    masks = SCRATCH / "masks.npy"
    for frames, height, width in [(400, 240, 320), (200, 1080, 1920)]:
        clip, truth = traffic(rng, frames, height, width)
        ours = timed("video", save(clip), "--masks", masks, budget=3)
        peer = seconds(partial(mog2, clip), budget=3)
        scores = f_measure(np.load(masks) > 0, truth), f_measure(np.array(mog2(clip)) == 255, truth)
        note = f"{frames / ours.seconds:.0f} frames/s; F-measure {scores[0]:.2f} against {scores[1]:.2f}"
        yield ours.row(f"masks of {frames} frames of {width}×{height}", "OpenCV MOG2", peer, note)
