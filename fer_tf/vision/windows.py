"""Which windows of a clip a model sees. A window is a face and the L flow fields from it onwards."""

import tensorflow as tf

from fer_tf.config import Config
from fer_tf.vision.clip import Clip, appearance, describe, describe_stills

# "face": uint8 [N, S, S, C]. With flow, "motion": int8 [N, S, S, 2L], as x, y, x, y, ...
# To compare it with a reference, "crop": the face without the lighting chain.
Windows = dict[str, tf.Tensor]

MAX_TRAIN_WINDOWS = 32  # So that one long clip cannot drown the others.


def start_range(frames: tf.Tensor, config: Config) -> tuple[tf.Tensor, tf.Tensor]:
    """The first frame at which a window may start, and how many may.

    A tenth of the clip goes at each end, within 0.2 to 0.4 s: the paper's 5 to 10 frames at 25 fps.
    A short clip loses less, so as to keep three windows.
    """
    fps = config.preprocess.fps
    starts = tf.maximum(frames - (config.sampling.window if config.preprocess.flow else 0), 1)
    trim = tf.clip_by_value(frames // 10, round(0.2 * fps), round(0.4 * fps))
    trim = tf.minimum(trim, tf.maximum(starts - 3, 0) // 2 if config.sampling.trim else 0)
    return trim, starts - 2 * trim


def scoring_starts(frames: tf.Tensor, config: Config) -> tf.Tensor:
    """Evenly spaced about the middle, and the same on every run."""
    if config.sampling.frames == "every":
        return tf.range(frames)
    first, available = start_range(frames, config)
    count = tf.minimum(1 if config.sampling.frames == "middle" else config.sampling.test_windows, available)
    return first + tf.range(1, count + 1) * available // (count + 1)


def training_count(frames: tf.Tensor, config: Config) -> tf.Tensor:
    """How many windows an epoch takes from a clip of this length, or from each of many."""
    if config.sampling.frames != "random":
        return frames if config.sampling.frames == "every" else tf.ones_like(frames)
    wanted = tf.cast(frames, tf.float32) / config.preprocess.fps  # One a second.
    return tf.clip_by_value(tf.cast(tf.round(wanted), tf.int32), 1, tf.minimum(frames, MAX_TRAIN_WINDOWS))


def training_starts(frames: tf.Tensor, config: Config, seed: tf.Tensor) -> tf.Tensor:
    if config.sampling.frames == "every":
        return tf.argsort(tf.random.stateless_uniform([frames], seed))
    if config.sampling.frames == "middle":
        return scoring_starts(frames, config)
    first, available = start_range(frames, config)
    return first + tf.random.stateless_uniform([training_count(frames, config)], seed, 0, available, tf.int32)


def cut_windows(clip: Clip, starts: tf.Tensor, config: Config) -> Windows:
    return _gather(clip, _frames_of(starts, tf.shape(clip["face"])[0], config), config)


def still_windows(faces: tf.Tensor, config: Config) -> Windows:
    """One window a face, with zero motion."""
    each_alone = tf.repeat(tf.range(tf.shape(faces)[0])[:, None], config.sampling.window, 1)
    return _gather(
        describe_stills(faces, config.preprocess), tf.ensure_shape(each_alone, [None, config.sampling.window]), config
    )


def track_windows(faces: tf.Tensor, times: tf.Tensor, config: Config, compiled: bool) -> Windows:
    """The scoring windows of a track, equal to those cut from its cached clip."""
    length = tf.shape(faces)[0]
    frames = _frames_of(scoring_starts(length, config), length, config)
    needed, places = tf.unique(tf.reshape(frames, [-1]))
    clip = describe(faces, times, needed, config.preprocess, compiled)
    return _gather(clip, tf.reshape(places, [-1, config.sampling.window]), config)


def mirrored(windows: Windows) -> Windows:
    flipped = {name: tf.reverse(tf.cast(part, tf.float32), [2]) for name, part in windows.items()}
    if "motion" in flipped:
        flipped["motion"] *= [-1.0, 1.0] * (flipped["motion"].shape[-1] // 2)
    return flipped


def _frames_of(starts: tf.Tensor, length: tf.Tensor, config: Config) -> tf.Tensor:
    """Past its end, a clip repeats its last frame, whose flow is zero."""
    return tf.minimum(starts[:, None] + tf.range(config.sampling.window), length - 1)


def _gather(clip: Clip, frames: tf.Tensor, config: Config) -> Windows:
    shown = frames[:, min(config.sampling.face_offset, frames.shape[1] - 1)]
    windows = {"face": tf.gather(appearance(clip), shown)}
    if config.uses_references:
        windows["crop"] = tf.gather(clip["face"], shown)
    if "flow" in clip:
        size, fields = clip["flow"].shape[1], frames.shape[1]
        vectors = tf.bitcast(tf.gather(clip["flow"], frames), tf.int16)  # As one number, x and y move twice as fast.
        stacked = tf.bitcast(tf.transpose(vectors, [0, 2, 3, 1]), tf.int8)
        windows["motion"] = tf.reshape(stacked, [-1, size, size, 2 * fields])
    return windows
