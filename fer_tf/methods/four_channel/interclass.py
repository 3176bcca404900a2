"""Section 3.1: the inter-class image, which is what changes from a person's neutral face to an expressive one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from fer_tf.methods.four_channel.settings import FourChannelConfig
from fer_tf.pipelines.batches import Batches, clips_of, scoring_batches, training_batches
from fer_tf.pipelines.items import Prepared
from fer_tf.training.split import Neutrals
from fer_tf.vision.alignment import to_grey
from fer_tf.vision.clip import Clip, appearance, without_global_motion
from fer_tf.vision.flow import tvl1_flow
from fer_tf.vision.windows import Windows

CLIPS_A_SUBJECT, FRAMES_A_CLIP = 8, 16  # Enough to find a typical neutral face.


def interclass_images(neutral: tf.Tensor, faces: tf.Tensor, config: FourChannelConfig) -> tf.Tensor:
    """Two batches of aligned faces [N, S, S, C] in 0..255 to float32 images in 0..255.

    "difference" is the term of equation 5, with the faces' channels. "tvl1" is the displacement that the paper's text
    speaks of, with three: x and y about mid-grey, and the magnitude.
    """
    if config.gan.image == "difference":
        return tf.abs(tf.cast(faces, tf.float32) - tf.cast(neutral, tf.float32))
    flow = tvl1_flow(to_grey(neutral)[..., 0], to_grey(faces)[..., 0])
    flow = without_global_motion(flow) / config.preprocess.flow_bound
    magnitude = tf.minimum(tf.norm(flow, axis=-1, keepdims=True), 1)
    return tf.concat([127.5 * (tf.clip_by_value(flow, -1, 1) + 1), 255 * magnitude], -1)


@dataclass(frozen=True)
class Pairs:
    """Samples, each with the same person's neutral face."""

    items: Sequence[Prepared]
    config: FourChannelConfig
    faces: tf.Tensor | None = None  # One a subject and pose; None where each clip starts with its own.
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
        """Batches with "face", "target" and "interclass". Nothing is erased or blended, which would spoil the flow."""
        config = replace(self.config, augment=replace(self.config.augment, erase=0.0, mixup=0.0, hardship=False))
        batches = training_batches(self.items, classes, config, self._neutral)
        return batches._replace(from_epoch=lambda epoch: batches.from_epoch(epoch).map(self._with_image).prefetch(2))

    def for_scoring(self) -> tf.data.Dataset:
        """Batches with "face", "owner" and "interclass"."""
        return scoring_batches(self.items, self.config, self._neutral).map(self._with_image)

    def _neutral(self, index: tf.Tensor, clip: Clip) -> Windows:
        if self.faces is None:
            return {"neutral": appearance(clip)[0]}
        return {"neutral": tf.gather(self.faces, tf.gather(self.face_of, index))}

    def _with_image(self, batch: Windows) -> Windows:
        return batch | {"interclass": interclass_images(batch["neutral"], batch["face"], self.config)}


def pair_up(items: Sequence[Prepared], neutrals: Neutrals, config: FourChannelConfig) -> Pairs:
    """Those that have a neutral face. Only their own subjects are looked at, so nobody else's face can come in."""
    if neutrals.first_frames:
        return Pairs(items, config)
    wanted = {_person(item) for item in items if item.sample.subject is not None and neutrals.comparable}
    candidates = defaultdict(list)
    for item in (*items, *neutrals.references):
        if item.sample.label == "neutral" and _person(item) in wanted:
            candidates[_person(item)].append(item)
    if not candidates:
        return Pairs([], config)
    chosen = [group[:CLIPS_A_SUBJECT] for group in candidates.values()]
    clips = clips_of([item for group in chosen for item in group], config).as_numpy_iterator()
    faces = [_most_typical([appearance(next(clips)) for _ in group]) for group in chosen]
    place = {person: index for index, person in enumerate(candidates)}
    paired = [item for item in items if _person(item) in place]
    return Pairs(paired, config, tf.constant(np.stack(faces)), tf.constant([place[_person(item)] for item in paired]))


def _person(item: Prepared) -> tuple[str | None, int | None]:
    return item.sample.subject, item.sample.pose


def _most_typical(clips: Sequence[np.ndarray]) -> np.ndarray:
    """The frame nearest to the mean, which is not one in the middle of a blink or a word."""
    frames = np.concatenate([clip[:: -(-len(clip) // FRAMES_A_CLIP)] for clip in clips])
    return frames[np.abs(frames - frames.mean(0, dtype=np.float32)).sum((1, 2, 3)).argmin()]
