"""Answers drawn on a picture, and over time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from fer_tf.inference.face import Face
from fer_tf.plotting.lettering import ink, legible, style
from fer_tf.vision import Detections

MAX_PANELS, MAX_POINTS = 8, 1000


def annotate(rgb: np.ndarray, faces: Iterable[Face]) -> np.ndarray:
    """A copy with each face's box and label, in the colour that its class has in the timeline."""
    picture = Image.fromarray(rgb)
    pen = ImageDraw.Draw(picture)
    for face in faces:
        x, y, width, height = face.box
        colour = tuple(round(255 * part) for part in _colour(list(face.probabilities).index(face.label)))
        size = max(12, min(picture.size) // 28)
        pen.rectangle((x, y, x + width, y + height), outline=colour, width=size // 6)
        text = f"{'' if face.track is None else f'#{face.track} '}{face.label} {face.confidence:.0%}"
        letters = Image.fromarray(ink(text, size))
        left, top = max(min(x, picture.width - letters.width), 0), max(y - letters.height, 0)
        pen.rectangle((left, top, left + letters.width, top + letters.height), fill=colour)
        pen.bitmap((left, top), letters, "white")
    return np.asarray(picture)


def mark_detections(rgb: np.ndarray, found: Detections) -> np.ndarray:
    """A copy with the boxes and landmarks of `detect_faces`."""
    picture = Image.fromarray(rgb)
    pen = ImageDraw.Draw(picture)
    for (x, y, width, height), points in zip(found.boxes.tolist(), found.landmarks.tolist(), strict=True):
        line = max(1, round(width / 60))
        pen.rectangle((x, y, x + width, y + height), outline="lime", width=line)
        for point in points:
            pen.circle(point, 1.5 * line, "lime")
    return np.asarray(picture)


def timeline(faces: Iterable[Face]) -> Figure:
    """A panel for each of the people seen longest, with their probabilities stacked over time."""
    tracks: dict[int | None, list[Face]] = defaultdict(list)
    for face in faces:
        tracks[face.track].append(face)
    shown = sorted(sorted(tracks, key=lambda track: -len(tracks[track]))[:MAX_PANELS], key=lambda track: track or 0)
    figure = Figure((10, 1.2 + 1.6 * max(len(shown), 1)), layout="constrained")
    panels = figure.subplots(max(len(shown), 1), sharex=True, squeeze=False)[:, 0]
    panels[-1].set_xlabel("seconds" if shown else "no face was found")
    for axes, track in zip(panels, shown, strict=False):
        classes = list(tracks[track][0].probabilities)
        times, *shares = _thinned([(face.time_s, *face.probabilities.values()) for face in tracks[track]]).T
        areas = axes.stackplot(times, shares, colors=[_colour(index) for index in range(len(classes))])
        axes.set(ylabel=f"#{track}", ylim=(0, 1), xmargin=0)
    if shown:
        names, columns = list(map(legible, classes)), min(len(classes), 8)
        for text in figure.legend(areas, names, loc="outside upper center", ncols=columns, frameon=False).get_texts():
            text.set(**style(*classes))
    return figure


def _thinned(rows: Sequence[tuple]) -> np.ndarray:
    """Means of neighbouring rows, where there are more than a plot can show."""
    return np.array([part.mean(0) for part in np.array_split(np.array(rows), min(len(rows), MAX_POINTS))])


def _colour(index: int) -> tuple[float, ...]:
    return colormaps["tab10"]((3, 9, 2, 4, 1, 7, 0, 6, 5, 8)[index % 10])[:3]
