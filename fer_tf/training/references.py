"""Which other recordings of a person may be a sample's reference. The pick does not look at its label."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fer_tf.config import Config
from fer_tf.datasets import Dataset
from fer_tf.media import Media, Segment
from fer_tf.pipelines.batches import clips_of
from fer_tf.pipelines.items import Prepared
from fer_tf.training.split import Neutrals

OFFERS_A_PERSON = 5  # Of each kind. Samples share them, so that each is read and scored once.
MOST_FRAMES = 48  # That stand for a reference.


class Kind(NamedTuple):
    neutral: bool
    clips: int = 1
    frame: float | None = None  # A single frame, at this share of the clip.


KINDS = {"neutral": Kind(True), "others": Kind(False, 12)}
MIXTURE = (
    *KINDS.values(),
    Kind(True, frame=0.5),
    Kind(False, 4),
)  # What users may have: that too, or a photo, or less.


class Offer(NamedTuple):
    items: tuple[Prepared, ...]
    frame: float | None = None


def share_with_references(dataset: Dataset) -> float:
    """Of the samples: those whose subject has a second recording in the same setting."""
    named = (sample for sample in (*dataset.samples, *dataset.references) if sample.subject is not None)
    recordings = Counter(subject for subject, _ in {(sample.subject, _whole(sample.media)) for sample in named})
    return dataset.one_setting * fmean(recordings[sample.subject] > 1 for sample in dataset.samples)


def offers_for(items: Sequence[Prepared], neutrals: Neutrals, kind: Kind) -> list[list[Offer]]:
    """For each item, the references of that kind that hold nothing of its own recording."""
    if kind.neutral and neutrals.first_frames:
        kind = Kind(False, frame=0.0)
    recordings: dict[object, dict[object, list[Prepared]]] = defaultdict(lambda: defaultdict(list))
    for item in sorted((*items, *neutrals.references), key=lambda item: item.digest):  # As good as shuffled.
        if item.sample.subject is not None and (item.sample.label == "neutral" or not kind.neutral):
            recordings[person_of(item)][_recording(item)].append(item)
    offers = {person: _dealt([*own.values()], kind) for person, own in recordings.items() if neutrals.comparable}

    def is_apart(offer: Offer, item: Prepared) -> bool:
        own = _whole(item.sample.media)
        return all(_whole(each.sample.media) != own and each.content != item.content for each in offer.items)

    return [[offer for offer in offers.get(person_of(item), []) if is_apart(offer, item)] for item in items]


def pick_references(items: Sequence[Prepared], neutrals: Neutrals, kind: Kind) -> list[Offer | None]:
    """One for each item that has any, and the same on every run."""
    offers = zip(items, offers_for(items, neutrals, kind), strict=True)
    return [own[int(item.digest[-6:], 16) % len(own)] if own else None for item, own in offers]


def read_offers(offers: Sequence[Offer], config: Config) -> Iterator[list[np.ndarray]]:
    """The aligned faces of each one's clips."""
    clips = clips_of([item for offer in offers for item in offer.items], config).as_numpy_iterator()
    for offer in offers:
        faces = [next(clips)["face"] for _ in offer.items]
        yield faces if offer.frame is None else [each[[int(offer.frame * len(each))]] for each in faces]


def spread_frames(clips: Sequence[np.ndarray]) -> np.ndarray:
    faces = np.concatenate(clips)
    return faces[np.linspace(0, len(faces), min(len(faces), MOST_FRAMES), endpoint=False).astype(int)]


def median_face(clips: Sequence[np.ndarray]) -> np.ndarray:
    """Blinks, words and the odd smile vanish from it."""
    return np.median(spread_frames(clips), 0).round().astype(np.uint8)


def person_of(item: Prepared) -> tuple[str | None, int | None]:
    return item.sample.subject, item.sample.pose


def _recording(item: Prepared) -> object:
    return _whole(item.sample.media) if isinstance(item.sample.media, Segment) else item.content


def _whole(media: Media) -> object:
    return media.whole if isinstance(media, Segment) else media


def _dealt(recordings: Sequence[Sequence[Prepared]], kind: Kind) -> list[Offer]:
    """At least two where there are two recordings, so that each has one without it."""
    count = int(np.clip(len(recordings) // kind.clips, min(2, len(recordings)), OFFERS_A_PERSON))
    hands = ([item for recording in recordings[hand::count] for item in recording] for hand in range(count))
    return [Offer(tuple(hand[: kind.clips]), None if hand[0].frames == 1 else kind.frame) for hand in hands]
