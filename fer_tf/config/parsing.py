"""Settings from and to TOML and plain dictionaries. Unknown keys and wrong values are refused."""

import tomllib
from collections.abc import Mapping
from dataclasses import Field, asdict, fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import tomli_w

from fer_tf.config.presets import PRESETS
from fer_tf.config.settings import Config
from fer_tf.errors import UserError
from fer_tf.formats import Format

CONFIG_FORMAT = Format()
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def resolve(*layers: Mapping[str, Any]) -> Config:
    """The preset that the layers name, changed by each layer in turn."""
    chosen = check_values(merge(*layers))
    return from_dict(merge(PRESETS[chosen.method, chosen.preset], *layers))


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def check_values(values: Mapping[str, Any]) -> Config:
    """Each value by itself; some of the settings may still be to come."""
    if not values.get("dataset"):
        raise UserError("Name the data with --dataset, or with `dataset` in a --pipeline file. Try --dataset demo.")
    return _build(Config, values, "")


def from_dict(values: Mapping[str, Any]) -> Config:
    config = check_values(values)
    if config.method == "two-stream":
        if not (config.two_stream.static or config.two_stream.motion):
            raise UserError("two_stream.static and two_stream.motion cannot both be false.")
        if config.two_stream.motion and not config.preprocess.flow:
            raise UserError("The motion stream needs preprocess.flow; or set two_stream.motion=false.")
    if config.method != "four-channel" and (config.generator or config.gan.only):
        raise UserError("Only the four-channel method has a generator. Add --method four-channel.")
    if config.method == "four-channel" and config.sampling.peak:
        raise UserError("The fusion search needs a plain mean over each clip's frames. Set sampling.peak=0.")
    if config.generator and config.gan.only:
        raise UserError("gan.only trains a generator, and --generator reuses one; choose either.")
    return config


def read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    return CONFIG_FORMAT.opened({"format": 1} | values, path)


def to_toml(config: Config) -> str:
    return tomli_w.dumps(CONFIG_FORMAT.stamped(asdict(config)))


def parse_assignment(text: str) -> dict[str, Any]:
    """`train.epochs=3` to {"train": {"epochs": 3}}."""
    key, equals, raw = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, such as train.epochs=3; got {text!r}.")
    try:
        value = tomllib.loads(f"value = {raw.lower() if raw.lower() in ('true', 'false') else raw}")["value"]
    except tomllib.TOMLDecodeError:
        value = raw  # A bare word: shells remove the quotes.
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def _build(section: Any, values: Any, prefix: str) -> Any:
    if not isinstance(values, Mapping):
        raise UserError(f"{prefix[:-1]} is a table of settings; got {values!r}.")
    known = {setting.name: setting for setting in fields(section)}
    for key in values.keys() - known.keys():
        elsewhere = [name for name in _all_keys(Config) if name.rpartition(".")[2] == key.lower()]
        close = " or ".join(elsewhere or get_close_matches(prefix + key.lower(), _all_keys(Config), 1))
        remedy = f"Did you mean {close}?" if close else f"Choose from: {', '.join(known)}."
        raise UserError(f"Unknown setting {prefix + key!r}. {remedy}")
    return section(**{key: _checked(known[key], value, prefix + key) for key, value in values.items()})


def _checked(setting: Field, value: Any, key: str) -> Any:
    kind: Any = setting.type
    if is_dataclass(kind):
        return _build(kind, value, f"{key}.")
    if choices := get_args(kind):
        if str(value).lower() not in choices:
            raise UserError(f"{key} must be one of {', '.join(choices)}; got {value!r}.")
        return value.lower()
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind:
        raise UserError(f"{key} must be {_KINDS[kind]}; got {value!r}.")
    low, high = setting.metadata.get("range", (value, value))
    if not low <= value <= high:
        raise UserError(f"{key} must be from {low} to {high}; got {value!r}.")
    return value


def _all_keys(section: Any, prefix: str = "") -> list[str]:
    keys = []
    for setting in fields(section):
        keys.append(prefix + setting.name)
        if is_dataclass(setting.type):
            keys += _all_keys(setting.type, f"{keys[-1]}.")
    return keys
