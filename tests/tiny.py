"""The smallest settings and clips that still pass through every real stage."""

import os
import subprocess
import sys
from functools import cache
from unittest.mock import patch

from fer_tf import experiment
from fer_tf.config import merge, resolve
from fer_tf.datasets.demo import synthetic_clip
from fer_tf.pipelines.prepare import fill, look_up

METHODS = ("two-stream", "four-channel", "static")
TINY = {
    "preset": "compact",
    "init_from": "none",
    "preprocess": {"size": 48, "fps": 12.0},
    "sampling": {"window": 2, "face_offset": 1, "train_windows_per_second": 6.0},
    "train": {"epochs": 2, "batch_size": 4},
}
NARROW = {
    "two-stream": {"two_stream": {"width": 0.01}},
    "four-channel": {"channel": {"width": 2}, "gan": {"width": 2, "blocks": 1, "epochs": 1, "batch_size": 4}},
    "static": {"channel": {"width": 2}},
}

# The recipe of the shipped `ravdess` model.
LEAD = {"method": "two-stream", "backbone": "resnet", "resnet": {"width": 2}, "train": {"motion_lead": 2}}


@cache
def face_clip(subject, label):
    return synthetic_clip(subject, label, frames=12)


def tiny_config(**settings):
    return resolve({"dataset": "tiny"}, TINY, NARROW[settings.get("method", "two-stream")], settings)


def tiny_plan(dataset, data_dir=None, **settings):
    """As a run's config.toml would give it, in which a tiny setting that has no effect is no mistake."""
    with patch.object(sys.modules["fer_tf.experiment.plan"], "refuse_idle"):
        method = experiment.plan(dataset, **merge(TINY, {"data_dir": data_dir}, settings)).config.method
        return experiment.plan(dataset, **merge(TINY, NARROW[method], {"data_dir": data_dir}, settings))


def python(*arguments, cwd=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=600)


def prepare(samples, settings):
    items = look_up(samples, settings)
    fill(items, settings)
    return items
