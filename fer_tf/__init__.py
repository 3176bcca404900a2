"""Facial expression recognition in TensorFlow, from video files to a SavedModel."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Importing this package does not import TensorFlow.
    from fer_tf.recognizer.predictor import Recognizer

__version__ = "0.1.1"

# TensorFlow turns oneDNN on for the newest processors only, yet it halves training time on others too.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
# Without this, the threads that vision/threads.py asks for are ignored.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")
# Take GPU memory as it is needed, not all at once.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def load(model: str | Path = "default") -> "Recognizer":
    """A recognizer from a run folder, or from the name of a model that ships with the package."""
    from fer_tf.recognizer.predictor import Recognizer

    return Recognizer.load(model)


def connect(url: str, timeout_s: float = 30.0) -> "Recognizer":
    """A recognizer whose model runs in TF Serving, such as http://127.0.0.1:8501/v1/models/NAME."""
    from fer_tf.serving.client import RemoteRecognizer, Server

    return RemoteRecognizer(Server(url, timeout_s))
