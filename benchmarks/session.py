"""What the tracker's own session gains: `predict_video` with it, beside the same graph as a plain `tf.function`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import tensorflow as tf

import fer_tf
from benchmarks.measure import clips, faster, in_turns, require, stopwatch
from fer_tf.vision.follower import follower


def rows(data: Path) -> Iterator[list[str]]:
    recognizer, paths = fer_tf.load(), clips(data)["360p"]
    tracker = follower(recognizer.record.config.preprocess, False)

    def plain_step(*given: Any) -> Any:
        return tf.nest.map_structure(np.asarray, tracker.step(*tf.nest.map_structure(tf.constant, given)))

    def ours() -> list[str]:
        return [face.label for path in paths for face in recognizer.predict_video(path)]

    def plain() -> list[str]:
        with patch.object(tracker, "local_step", plain_step):
            return ours()

    labels, quality = ours(), "the same labels"
    require(labels == plain(), quality)
    both = np.divide(in_turns(partial(stopwatch, ours), partial(stopwatch, plain)), len(labels))
    yield faster("`predict_video`, a 360p frame", "the same without the session", *both, quality)
