"""Facial expression recognition in TensorFlow, from video files to a SavedModel."""

from pathlib import Path
from typing import TYPE_CHECKING

from fer_tf.process import tune_process

if TYPE_CHECKING:  # Importing this package does not import TensorFlow.
    from fer_tf.inference.recognizer import Recognizer

__all__ = ["connect", "load", "tune_process"]
__version__ = "0.2.0.dev0"


def load(model: str | Path = "default") -> "Recognizer":
    """A recognizer from a run folder, or from the name of a model that ships with the package."""
    from fer_tf.inference.recognizer import Recognizer

    return Recognizer.load(model)


def connect(url: str, timeout_s: float = 30.0) -> "Recognizer":
    """A recognizer whose model runs in TF Serving, such as http://127.0.0.1:8501/v1/models/NAME."""
    from fer_tf.serving.client import RemoteRecognizer, Server

    return RemoteRecognizer(Server(url, timeout_s))
