"""The smallest settings and clips that still pass through every real stage."""

import os
import subprocess
import sys
from functools import cache

from fer_tf import experiment
from fer_tf.config import merge
from fer_tf.config.validation import fields_of
from fer_tf.config.values import flat
from fer_tf.datasets.demo import synthetic_clip
from fer_tf.methods.resolving import method_named, resolve
from fer_tf.pipelines.items import look_up
from fer_tf.pipelines.prepare import fill

METHODS = ("two-stream", "four-channel", "static")
PLAIN = {"preset": "compact", "init_from": "none"}
TINY = {
    "preprocess": {"size": 48, "fps": 12.0},
    "sampling": {"window": 2, "face_offset": 1},
    "two_stream": {"width": 0.01},
    "channel": {"width": 2},
    "gan": {"width": 2, "blocks": 1, "epochs": 1, "batch_size": 2},
    "train": {"epochs": 2, "batch_size": 2},
}

# The recipe of the shipped `ravdess` model.
LEAD = {"method": "two-stream", "backbone": "resnet", "resnet": {"width": 2}, "train": {"motion_lead": 2}}


@cache
def face_clip(subject, label):
    return synthetic_clip(subject, label, frames=12)


def tiny_config(**settings):
    return resolve({"dataset": "tiny"}, PLAIN, TINY, settings)


def tiny_plan(dataset, data_dir=None, **settings):
    """With those of the tiny settings that have an effect, because the others would be refused."""
    asked = merge(PLAIN, {"data_dir": data_dir}, settings)
    config = experiment.plan(dataset, **asked).config
    idle = {name for names, _ in config.idle() for name in names.split()}
    tiny = {k: v for k, v in flat(TINY).items() if k in fields_of(config) and not {k, k.partition(".")[0]} & idle}
    return experiment.plan(dataset, **merge(tiny, asked))


def build_model(config, classes):
    return method_named(config.method).network(config, classes)


def python(*arguments, cwd=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=600)


def outcome(main, *words):
    """A command's exit status, or its message."""
    try:
        main(list(map(str, words)))
    except SystemExit as stop:
        return stop.code
    return 0


def prepare(samples, settings):
    items = look_up(samples, settings)
    fill(items, settings)
    return items
