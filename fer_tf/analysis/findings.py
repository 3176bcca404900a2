"""What is kept of a recording: each person's steady scores, and the report's pictures. No appearance is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fer_tf.analysis.footage import Footage, pairs_within
from fer_tf.analysis.people import appearances_of, people_of
from fer_tf.inference.correction import at_rest
from fer_tf.inference.record import Record
from fer_tf.inference.reference import reach
from fer_tf.inference.steady import CHOSEN, MAX_YAW, REFERENCED, Course, spans_of, steady
from fer_tf.vision.appearance import appearance_distances

MOMENTS = 4  # Pictures of each person, beside the thumbnail.

Rest = Footage | tuple[float, float] | None  # Where people are at rest: in other footage, or in a range of seconds.


class Findings(NamedTuple):
    # Of each frame:
    numbers: np.ndarray
    times: np.ndarray
    spans: np.ndarray
    # Of each face:
    frames: np.ndarray
    tracks: np.ndarray
    people: np.ndarray
    boxes: np.ndarray
    angles: np.ndarray
    scores: np.ndarray
    states: np.ndarray
    # Of each person:
    referenced: np.ndarray
    thumbnails: np.ndarray
    # Of each of the strongest moments:
    moments: np.ndarray  # Its place among the faces.
    pictures: np.ndarray
    damage: np.ndarray  # Text: why some or all of the recording could not be read.

    def courses(self) -> Iterator[Course]:
        """Each person's."""
        for own in _faces_of(self.people):
            frames = self.frames[own]
            yield Course(self.times[frames], self.spans[frames], self.scores[own], self.states[own])


def findings_of(footage: Footage, record: Record, rest: Rest, end_s: float, damage: str = "") -> Findings:
    owners, classes = people_of(footage), record.classes
    people, count = owners[footage.tracks], owners.max(initial=-1) + 1
    spans, rests = spans_of(footage.times), _rests(footage, owners, rest)
    spans = np.where(footage.times < end_s, np.minimum(spans, end_s - footage.times), spans)
    scores, states = footage.scores.copy(), np.zeros(len(people), np.int16)
    pictures = dict(zip(footage.pictured.tolist(), footage.pictures.tolist(), strict=True))
    thumbnails, moments = [], []
    for person, own in enumerate(_faces_of(people)):
        frames, yaws = footage.frames[own], footage.angles[own, 0]
        if person in rests:
            scores[own] = record.corrections.frame.apply(scores[own], rests[person], classes)
        course = steady(
            footage.times[frames], spans[frames], scores[own], yaws, REFERENCED if person in rests else CHOSEN
        )
        scores[own], states[own] = course.scores, course.states
        pictured = np.array([face in pictures for face in own.tolist()])
        clearness = footage.boxes[own, 2] * np.cos(np.radians(yaws)) ** 4 * course.scores.max(1)
        thumbnails.append(pictures.get(int(own[np.argmax(pictured * clearness)]), b""))
        moments += own[_strongest(course, pictured, classes)].tolist()
    return Findings(
        numbers=footage.numbers,
        times=footage.times,
        spans=spans,
        frames=footage.frames,
        tracks=footage.tracks,
        people=people,
        boxes=footage.boxes,
        angles=footage.angles,
        scores=scores,
        states=states,
        referenced=np.isin(np.arange(count), list(rests)),
        thumbnails=np.array(thumbnails, bytes),
        moments=np.array(moments, int),
        pictures=np.array([pictures[face] for face in moments], bytes),
        damage=np.array(damage),
    )


def _rests(footage: Footage, owners: np.ndarray, rest: Rest) -> dict[int, np.ndarray]:
    """The scores at rest of each person who has some."""
    if rest is None:
        return {}
    if isinstance(rest, Footage):
        others = people_of(rest)
        distances = appearance_distances(appearances_of(footage, owners), appearances_of(rest, others)).numpy()
        pairs, known = pairs_within(distances, float(reach(max(distances.shape)))), _rests(rest, others, (0, np.inf))
        return {person: known[other] for person, other in pairs.items() if other in known}
    times = footage.times[footage.frames]
    usable = (rest[0] <= times) & (times < rest[1]) & (np.abs(footage.angles[:, 0]) <= MAX_YAW)
    resting = (own[usable[own]] for own in _faces_of(owners[footage.tracks]))
    return {person: at_rest(footage.scores[own]) for person, own in enumerate(resting) if len(own)}


def _faces_of(people: np.ndarray) -> list[np.ndarray]:
    """From each face's person to each person's faces."""
    return np.split(np.argsort(people, kind="stable"), np.cumsum(np.bincount(people)))[:-1]


def _strongest(course: Course, pictured: np.ndarray, classes: Sequence[str]) -> list[int]:
    """A frame from each of a few episodes: the strongest of each expression, then the next strongest."""
    strengths = pictured * course.scores.max(1)
    peaks = [part.start + int(strengths[part].argmax()) for part in course.stretches() if pictured[part].any()]
    peaks = [peak for peak in peaks if course.states[peak] >= 0 and classes[course.states[peak]] != "neutral"]
    peaks.sort(key=lambda peak: -strengths[peak])
    firsts = {course.states[peak]: peak for peak in reversed(peaks)}.values()
    return sorted(sorted(peaks, key=lambda peak: peak not in firsts)[:MOMENTS])
