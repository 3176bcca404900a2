"""What the generator learns from: faces, each with its inter-class image from the same person's neutral face."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from fer_tf.methods.four_channel.interclass import as_image, measure
from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.pipelines.batches import Batches, clips_of, scoring_batches, training_batches
from fer_tf.pipelines.items import Prepared
from fer_tf.training.references import KINDS, median_face, person_of, pick_references, read_offers
from fer_tf.training.split import Neutrals
from fer_tf.vision.clip import Clip
from fer_tf.vision.windows import Windows

CLIPS_A_SUBJECT, FRAMES_A_CLIP = 8, 16  # Enough to find a typical neutral face.


@dataclass(frozen=True)
class Pairs:
    """Samples, each with the same person's neutral face."""

    items: Sequence[Prepared]
    config: FourChannelConfig
    faces: tf.Tensor | None = None  # None where each clip starts with its own.
    face_of: tf.Tensor | None = None  # For each item, its index in `faces`.

    def templates(self, classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Equation 5: each class's mean inter-class image, and how many images went into each."""
        labels = tf.constant([classes.index(item.sample.label) for item in self.items])
        sums, counts = 0.0, 0.0
        for batch in self.for_scoring():
            members = tf.one_hot(tf.gather(labels, batch["owner"]), len(classes))
            sums += tf.einsum("nk,nhwc->khwc", members, batch["interclass"])
            counts += tf.reduce_sum(members, 0)
        return np.asarray(sums) / np.maximum(counts, 1)[:, None, None, None], np.asarray(counts)

    def for_training(self, classes: Sequence[str]) -> Batches:
        """Batches with "face", "target" and "interclass". That is measured first, and then moved with the face."""
        config = replace(self.config, augment=replace(self.config.augment, erase=0.0, mixup=0.0, hardship=False))
        batches = training_batches(self.items, classes, config, self._neutral, lambda batch, _: self._measured(batch))
        return batches.map(self._with_image)

    def for_scoring(self) -> tf.data.Dataset:
        """Batches with "face", "crop", "neutral", "owner" and "interclass"."""
        return scoring_batches(self.items, self.config, self._neutral).map(self._measured).map(self._with_image)

    def _neutral(self, index: tf.Tensor, clip: Clip) -> Windows:
        if self.faces is None:
            return {"neutral": clip["face"][0]}
        return {"neutral": tf.gather(self.faces, tf.gather(self.face_of, index))}

    def _measured(self, batch: Windows) -> Windows:
        return batch | measure(batch["neutral"], batch["crop"], self.config)

    def _with_image(self, batch: Windows) -> Windows:
        return batch | {"interclass": as_image(batch, self.config)}


def pair_up(items: Sequence[Prepared], neutrals: Neutrals, config: FourChannelConfig) -> Pairs:
    """Those that have a neutral face. Only their own subjects are looked at, so nobody else's face can come in."""
    if neutrals.first_frames:
        return Pairs(items, config)
    wanted = {person_of(item) for item in items if item.sample.subject is not None and neutrals.comparable}
    candidates = defaultdict(list)
    for item in (*items, *neutrals.references):
        if item.sample.label == "neutral" and person_of(item) in wanted:
            candidates[person_of(item)].append(item)
    chosen = [group[:CLIPS_A_SUBJECT] for group in candidates.values()]
    clips = clips_of([item for group in chosen for item in group], config).as_numpy_iterator()
    typical = (_most_typical([next(clips)["face"] for _ in group]) for group in chosen)
    return _pairs(items, list(map(person_of, items)), dict(zip(candidates, typical, strict=True)), config)


def pair_apart(items: Sequence[Prepared], neutrals: Neutrals, config: FourChannelConfig) -> Pairs:
    """With a neutral face from another recording: a neutral sample's own would give its label away."""
    if neutrals.first_frames:  # Then every sample has its own.
        return Pairs(items, config)
    picks = pick_references(items, neutrals, KINDS["neutral"])
    offers = list(dict.fromkeys(filter(None, picks)))
    return _pairs(items, picks, dict(zip(offers, map(median_face, read_offers(offers, config)), strict=True)), config)


def _pairs(items: Sequence[Prepared], keys: Sequence, faces: dict, config: FourChannelConfig) -> Pairs:
    place = {key: index for index, key in enumerate(faces)}
    paired = {item: place[key] for item, key in zip(items, keys, strict=True) if key in place}
    return Pairs(list(paired), config, tf.constant(np.array([*faces.values()])), tf.constant([*paired.values()]))


def _most_typical(clips: Sequence[np.ndarray]) -> np.ndarray:
    """The frame nearest to the mean, which is not one in the middle of a blink or a word."""
    frames = np.concatenate([clip[:: -(-len(clip) // FRAMES_A_CLIP)] for clip in clips])
    return frames[np.abs(frames - frames.mean(0, dtype=np.float32)).sum((1, 2, 3)).argmin()]
