"""The settings that all methods share, their validation, and TOML in and out."""

from fer_tf.config.settings import Augment, Config, Preprocess, Schedule
from fer_tf.config.toml import parse_assignment, read_toml, to_toml
from fer_tf.config.values import Values, merge
