"""Answers drawn on a picture, and over time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image, ImageDraw

from fer_tf.inference.face import Face
from fer_tf.inference.steady import CHOSEN, NO_ANSWER, REFERENCED, Course, spans_of, steady
from fer_tf.plotting.lettering import ink, legible, style
from fer_tf.vision import Detections

# Places in matplotlib's tab20.
USUAL_COLOURS = {"sadness": 0, "happiness": 2, "disgust": 4, "anger": 6, "fear": 8, "surprise": 12, "neutral": 14}
NO_ANSWER_COLOURS = (44, 48, 56), (222, 214, 190)
BAND_WIDTH, LABEL_HEIGHT, SCORES_HEIGHT = 1000, 20, 34  # In pixels.
LANE_INCHES, MAX_INCHES = 0.9, 40  # Past that height, the lanes of a timeline get narrower.
STEPS_S = np.array([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400])


class Tag(NamedTuple):
    box: Any  # x, y, width, height
    text: str
    colour: tuple[int, ...]


def tag_of(box: Any, who: str, scores: np.ndarray, state: int, classes: Sequence[str]) -> Tag:
    answer = f"{classes[state]} {scores[state]:.0%}" if state >= 0 else NO_ANSWER[state].replace("_", " ")
    return Tag(box, f"{who} {answer}".strip(), tuple(palette(classes)[state].tolist()))


def annotate(rgb: np.ndarray, faces: Iterable[Face]) -> np.ndarray:
    """A copy with each face's box and label, in the colour that its class has in the timeline."""

    def tag(face: Face) -> Tag:
        scores, who = np.array(list(face.probabilities.values())), "" if face.track is None else f"#{face.track}"
        return tag_of(face.box, who, scores, int(scores.argmax()), list(face.probabilities))

    return draw(rgb, list(map(tag, faces)))


def draw(rgb: np.ndarray, tags: Sequence[Tag]) -> np.ndarray:
    """A box has a black line around it and a white one within, so that it shows on any background."""
    picture = Image.fromarray(rgb)
    pen, size = ImageDraw.Draw(picture), max(12, min(picture.size) // 28)
    edge, line = max(size // 16, 1), size // 6
    for box, text, colour in tags:
        x, y, width, height = (round(float(part)) for part in box)
        for outline, inwards in (("white", 2 * edge + line), (colour, edge + line), ("black", edge)):
            pen.rectangle((x - edge, y - edge, x + width + edge, y + height + edge), outline=outline, width=inwards)
        # In a crowd, a label as large as a lone face's would cover the neighbours.
        letters = Image.fromarray(ink(text, size if len(tags) < 3 else int(np.clip(width // 16 * 2, 12, size))))
        left, top = max(min(x - edge, picture.width - letters.width), 0), max(y - letters.height, 0)
        pen.rectangle((left, top, left + letters.width, top + letters.height), colour, "black", edge)
        pen.bitmap((left, top), letters, "black" if np.dot(colour, (0.3, 0.6, 0.1)) > 140 else "white")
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


def courses_of(faces: Iterable[Face]) -> dict[int | None, Course]:
    """Each track's steady scores."""
    tracks, by = defaultdict(list), {}
    for face in faces:
        by[face.track] = REFERENCED if face.referenced else CHOSEN
        tracks[face.track].append((face.time_s or 0, face.yaw or 0, *face.probabilities.values()))
    tables = {track: np.array(rows, float) for track, rows in tracks.items()}
    return {
        track: steady(rows[:, 0], spans_of(rows[:, 0]), rows[:, 2:], rows[:, 1], by[track])
        for track, rows in tables.items()
    }


def timeline(faces: Sequence[Face]) -> Figure:
    lanes = [(f"#{track}", course) for track, course in courses_of(faces).items()]
    return timelines(lanes, list(faces[0].probabilities) if faces else [])


def timelines(lanes: Sequence[tuple[str, Course]], classes: Sequence[str]) -> Figure:
    """A named band for each track or person, however many there are."""
    inches = min(LANE_INCHES, MAX_INCHES / max(len(lanes), 1))
    figure = Figure((10, 1.3 + inches * max(len(lanes), 1)), layout="constrained")
    axes = figure.subplots()
    if not lanes:
        axes.set(xlabel="no face was found", xticks=[], yticks=[])
        return figure
    start, stop = min(each.times[0] for _, each in lanes), max(each.times[-1] + each.spans[-1] for _, each in lanes)
    every = max(round(0.5 / inches), 1)  # Of a band's rows, where it has no room for all.
    bands = [
        np.pad(band(each, classes, start, stop), [(5, 5), (0, 0), (0, 0)], constant_values=255) for _, each in lanes
    ]
    axes.imshow(np.vstack([each[::every] for each in bands]), aspect="auto", extent=(start, stop, len(lanes), 0))
    names, ticks = [name for name, _ in lanes], clock_ticks(start, stop)
    size = min(10, 60 * inches)
    axes.set_yticks(np.arange(len(lanes)) + 0.5, [legible(name[-40:]) for name in names], size=size, **style(*names))
    axes.set_xticks(ticks, map(clock, ticks))
    axes.set(xlabel="time; in each band, the label lies above the stacked scores", frame_on=False)
    states = [*map(legible, classes), *(name.replace("_", " ") for name in NO_ANSWER)]
    keys = [Patch(color=colour / 255) for colour in palette(classes)]
    for text in figure.legend(keys, states, loc="outside upper center", ncols=min(len(keys), 5), frameon=False).texts:
        text.set(**style(*classes))
    return figure


def band(course: Course, classes: Sequence[str], start_s: float, stop_s: float) -> np.ndarray:
    """uint8 RGB: the states above the scores. A column stacks their shares of its time, and is white for the rest."""
    colours = palette(classes)
    edges = np.linspace(start_s, stop_s, BAND_WIDTH + 1)
    knots = np.maximum.accumulate(np.column_stack([course.times, course.times + course.spans]).ravel())

    def stacked(values: np.ndarray, height: int) -> np.ndarray:
        totals = np.cumsum(values * course.spans[:, None], 0)
        at_knots = np.vstack([np.zeros_like(totals[:1]), totals.repeat(2, 0)[:-1]])
        tops = np.cumsum([np.diff(np.interp(edges, knots, each)) for each in at_knots.T], 0) / (edges[1] - edges[0])
        layers = (tops[:, None] < (np.arange(height)[::-1, None] + 0.5) / height).sum(0)
        return np.vstack([colours[: values.shape[1]], [255] * 3]).astype(np.uint8)[layers]

    labels, gap = stacked(np.eye(len(colours))[course.states], LABEL_HEIGHT), np.full((2, BAND_WIDTH, 3), 255, np.uint8)
    return np.vstack([labels, gap, stacked(course.scores, SCORES_HEIGHT)])


def palette(classes: Sequence[str]) -> np.ndarray:
    """The RGB colour of each state. The usual expressions have theirs under any model."""
    taken = [USUAL_COLOURS[name] for name in classes if name in USUAL_COLOURS]
    free = cycle([place for place in (*range(0, 20, 2), *range(1, 20, 2)) if place not in taken])
    places = [USUAL_COLOURS[name] if name in USUAL_COLOURS else next(free) for name in classes]
    return np.vstack([colormaps["tab20"](places, bytes=True)[:, :3], NO_ANSWER_COLOURS])


def clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def clock_ticks(start_s: float, stop_s: float) -> np.ndarray:
    """Up to eight round times."""
    step = STEPS_S[np.searchsorted(STEPS_S[:-1], (stop_s - start_s) / 8)]
    return np.arange(np.ceil(start_s / step) * step, stop_s, step)
