"""From a track's aligned faces to a described clip: what the cache stores and windows are cut from.

A clip is a dictionary with time on axis 0: "face", uint8 [T, S, S, C]; "lit", the same after the lighting
chain; "flow", int8 [T, S, S, 2], from each frame to the next and zero for the last.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from fer_tf.config import Preprocess
from fer_tf.formats import Format
from fer_tf.vision.alignment import face_shape, similarity_basis, to_grey, to_uint8
from fer_tf.vision.flow import tvl1_flow
from fer_tf.vision.lighting import LIMIT, normalize_lighting
from fer_tf.vision.precision import full_precision

# Any change that alters a clip is a new version: caches are keyed by it, and models record it.
# Version 2 finds more faces, and frames them as version 1 did, so a model needs no change.
PREPROCESSING = Format(dict, key="preprocessing")
MAX_FRAMES = 3000  # In one clip, after resampling.
MAX_SIGHTINGS = 20_000  # Faces in one clip, summed over its frames.

Clip = dict[str, tf.Tensor]


def tick(time_s: Any, fps: float) -> Any:
    """The step of the model's clock that a time falls in. The first frame of each step is used.

    The margin forgives timestamps that a container has rounded down. It is no round number, so that
    no usual frame rate puts a frame on the edge of a step, where rounding would decide.
    """
    return (time_s * fps + 0.094) // 1


def clip_spec(settings: Preprocess) -> dict[str, tf.TensorSpec]:
    spec = {"face": tf.TensorSpec([None, *face_shape(settings)], tf.uint8)}
    if settings.lighting:
        spec["lit"] = tf.TensorSpec([None, settings.size, settings.size, 1], tf.uint8)
    if settings.flow:
        spec["flow"] = tf.TensorSpec([None, settings.size, settings.size, 2], tf.int8)
    return spec


def appearance(clip: Clip) -> tf.Tensor:
    """The faces as a model sees them."""
    return clip.get("lit", clip["face"])


def describe_stills(faces: tf.Tensor, settings: Preprocess) -> Clip:
    """Each face by itself, without motion."""
    clip = {"face": faces}
    if settings.lighting:
        lit = normalize_lighting(to_grey(faces)[..., 0])[..., None]
        clip["lit"] = to_uint8(127.5 * (lit / LIMIT + 1))
    if settings.flow:
        clip["flow"] = tf.zeros([tf.shape(faces)[0], settings.size, settings.size, 2], tf.int8)
    return clip


def describe(faces: tf.Tensor, times: tf.Tensor, frames: tf.Tensor, settings: Preprocess, compiled: bool) -> Clip:
    """The given frames, in rising order, of a track's faces. A prediction needs only a few of them."""
    clip = describe_stills(tf.gather(faces, frames), settings)
    if settings.flow:
        moving = tf.boolean_mask(frames, frames < tf.shape(faces)[0] - 1)
        first, second = (to_grey(tf.gather(faces, index))[..., 0] for index in (moving, moving + 1))
        # By timestamp, so that an uneven gap does not read as a change of speed.
        ticks = (tf.gather(times, moving + 1) - tf.gather(times, moving)) * settings.fps
        flow = without_global_motion(tvl1_flow(first, second, compiled=compiled)) / ticks[:, None, None, None]
        levels = tf.cast(tf.round(127 * tf.clip_by_value(flow / settings.flow_bound, -1, 1)), tf.int8)
        clip["flow"] = tf.concat([levels, clip["flow"][tf.size(moving) :]], 0)
    return clip


@full_precision()
def without_global_motion(flow: tf.Tensor) -> tf.Tensor:
    """Subtract the best-fitting shift, turn and zoom: that is the head or the crop, not the expression."""
    size = flow.shape[1]
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    basis = similarity_basis(np.dstack(np.meshgrid(axis, axis)).reshape(-1, 2))
    basis /= np.linalg.norm(basis, axis=0)  # On a centred grid the columns are already orthogonal.
    flat = tf.reshape(flow, [-1, 2 * size * size])
    return tf.reshape(flat - tf.matmul(flat @ basis, basis, transpose_b=True), [-1, size, size, 2])


def growing_array(spec: tf.TensorSpec) -> tf.TensorArray:
    """For a graph loop to gather pieces of any length in, and join them along axis 0."""
    return tf.TensorArray(spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape)
