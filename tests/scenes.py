"""Synthetic people, who differ in their looks; calls between them; and sound."""

from functools import cache

import av
import cv2
import numpy as np
from tiny import face_clip

SIDE = 160
TINTS = (1, 1, 1), (0.8, 1, 0.65), (0.72, 0.9, 1)
EMPTY = np.full((SIDE, SIDE, 3), 110, np.uint8)


@cache
def person(number, label="neutral", moment=0):
    """All come from one portrait, so each gets shading of their own as well as a tint."""
    shading = cv2.resize(np.random.default_rng(number).uniform(0.45, 1, (14, 14)), (SIDE, SIDE))[..., None]
    return np.uint8(face_clip((0, 2, 5)[number], label)[moment] * shading * TINTS[number])


def call(seatings, frames_each):
    """Each seating names who is in each tile of a row, or None."""
    return [
        np.hstack([EMPTY if who is None else person(who, "happiness", frame) for who in seating])
        for seating in seatings
        for frame in range(frames_each)
    ]


def scores_of(faces):
    return np.array([list(face.probabilities.values()) for face in faces])


def write_with_beep(path, pictures, fps, beep_s, codec="aac", rate=48_000):
    """A video that is silent until that time."""
    times = np.arange(len(pictures) * rate // fps) / rate
    samples = np.float32(0.5 * np.sin(2 * np.pi * 880 * times) * (times >= beep_s))
    sound = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    sound.sample_rate, sound.pts = rate, 0
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", fps, width=pictures[0].shape[1], height=pictures[0].shape[0])
        audio = container.add_stream(codec, rate, layout="mono")
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux([*video.encode(), *audio.encode(sound), *audio.encode()])


def beep_time(path):
    with av.open(str(path)) as container:
        loud = next(frame for frame in container.decode(audio=0) if frame.to_ndarray().max() > 0.1)
        return loud.time + np.argmax(loud.to_ndarray()[0] > 0.1) / loud.sample_rate
