"""From plain values to the method that they name, and its settings."""

import pkgutil
from typing import Any

from fer_tf.config import Config, Values, merge
from fer_tf.config.toml import CONSTANTS
from fer_tf.config.validation import fields_of, one_of, unknown_key, validated
from fer_tf.config.values import flat
from fer_tf.errors import UserError
from fer_tf.methods import METHODS
from fer_tf.methods.protocol import Method
from fer_tf.nn.backbones import BACKBONES


def method_named(name: str) -> Method[Any]:
    return pkgutil.resolve_name(METHODS[name])()


def resolve(*layers: Values) -> Config:
    """The preset that the layers name, changed by each layer in turn."""
    chosen = config_from(merge(*layers))
    config = config_from(merge(method_named(chosen.method).presets.get(chosen.preset, {}), *layers))
    config.check()
    return config


def config_from(values: Values) -> Config:
    """Defaults fill in what is missing. Another method's settings are passed over, and unknown ones refused."""
    if not values.get("dataset"):
        raise UserError("Name the data with --dataset, or with `dataset` in a --pipeline file. Try --dataset demo.")
    choices = {"method": list(METHODS), "backbone": ["paper", *BACKBONES]}
    names = {key: one_of(key, values.get(key, getattr(Config, key)), among) for key, among in choices.items()}
    settings = method_named(names["method"]).settings
    for key in sorted(flat(values).keys() - fields_of(settings).keys()):
        if key in CONSTANTS:
            raise UserError(f"{key} is no longer a setting: it is always {CONSTANTS[key]}. Leave it out.")
        if key not in (owners := _owners()):
            raise unknown_key(key, owners)
    return validated(settings, {**values, **names})


def refuse_idle(config: Config, asked: Values) -> None:
    """A user who sets something that has no effect expects what will not happen."""
    idle = [*config.idle(), *((name, f"without backbone={name}") for name in BACKBONES if name != config.backbone)]
    for key in flat(asked):
        if key not in fields_of(config):
            remedy = f"Leave it out, or use --method {_owners()[key]}."
            raise UserError(f"{key} has no effect with the {config.method} method. {remedy}")
        for names, when in idle:
            if {key, key.partition(".")[0]} & set(names.split()):
                raise UserError(f"{key} has no effect {when}. Leave it out.")


def _owners() -> dict[str, str]:
    """Every key, with a method that has it."""
    return {key: name for name in METHODS for key in fields_of(method_named(name).settings)}
