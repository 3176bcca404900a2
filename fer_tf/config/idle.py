"""Settings that would have no effect. A user who sets one expects something that will not happen."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from fer_tf.config.settings import Config
from fer_tf.errors import UserError


def refuse_idle(config: Config, asked: Mapping[str, Any]) -> None:
    for names, when in _idle(config):
        for key in dotted(asked):
            if {key, key.partition(".")[0]} & set(names.split()):
                raise UserError(f"{key} has no effect {when}. Leave it out.")


def is_complete(values: Mapping[str, Any]) -> bool:
    """A run's config.toml spells out every setting, so none of them is the user's own wish."""
    return set(dotted(values)) >= set(dotted(asdict(Config(""))))


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        yield from dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [prefix + key]


def _idle(config: Config) -> Iterator[tuple[str, str]]:
    """Keys or whole tables, and when they have no effect."""
    streams, with_method = config.two_stream, f"with the {config.method} method"
    if config.backbone != "resnet":
        yield "resnet", "without backbone=resnet"
    if config.sampling.frames != "random":
        yield "sampling.test_windows", f"with sampling.frames={config.sampling.frames}"
    if config.method != "four-channel":
        yield "gan", with_method
    elif config.generator:
        yield "gan preprocess.size preprocess.colour preprocess.lighting preprocess.flow_bound", "with --generator"
    elif config.gan.only:
        yield "train channel", "with gan.only (the generator's epochs are gan.epochs)"
    if config.method == "static" and config.backbone != "paper":
        yield "channel", f"with backbone={config.backbone}"
    if config.method != "two-stream":
        yield "two_stream train.motion_lead augment.still_share", with_method
        return
    yield "channel resnet.side", with_method
    if config.backbone != "paper":
        yield "two_stream.lrn two_stream.batch_norm", f"with backbone={config.backbone}"
    if not (streams.static and streams.motion):
        yield "two_stream.stream_loss two_stream.stream_vote train.motion_lead", "with one stream"
    if not streams.stream_loss:
        yield "two_stream.stream_vote train.motion_lead", "with two_stream.stream_loss=0"
    if config.augment.still_share == 1:
        yield "train.motion_lead", "without motion to train on"
