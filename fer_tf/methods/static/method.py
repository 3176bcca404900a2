from collections.abc import Iterator
from dataclasses import dataclass

import keras

from fer_tf.config import Config, Schedule
from fer_tf.methods import compact
from fer_tf.methods.four_channel.channels import Channel, classifier, features
from fer_tf.methods.protocol import Method

FACES_ONLY = {"size": 48, "lighting": False, "flow": False}
PRESETS: dict[str, dict] = {
    "paper": {"preprocess": FACES_ONLY, "sampling": {"window": 1, "frames": "middle"}},
    "compact": {
        "preprocess": {**FACES_ONLY, "fps": 6.0},
        "sampling": {"window": 1, "test_windows": 7},
        "augment": compact.AUGMENT,
        "channel": {"width": 16, "residual": True},
        "train": {**compact.SCHEDULE, "epochs": 15, "batch_size": 64},
    },
    "fine-tuning": {"preprocess": {"size": 96}, "train": {**compact.FINE_TUNING, "batch_size": 32}},
}


@dataclass(frozen=True)
class ScheduleWithHead(Schedule):
    clip_head: bool = False  # A second classifier learns what each picture was meant to show, and answers for clips.


@dataclass(frozen=True)
class StaticConfig(Config):
    train: ScheduleWithHead = ScheduleWithHead()
    channel: Channel = Channel()

    network_keys = ("channel",)

    @property
    def face_networks(self) -> tuple[str, ...]:
        return ("cnn_",)

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        if self.backbone != "paper":
            yield "channel", f"with backbone={self.backbone}"


class Static(Method[StaticConfig]):
    settings, presets, side_weight = StaticConfig, PRESETS, 1 / 3

    def network(self, config: StaticConfig, classes: int) -> keras.Model:
        face = keras.Input(config.preprocess.input_shape, name="face")
        x = features(face, "cnn", config)
        heads = {"": "cnn", "clip_": "cnn_clip"} if config.train.clip_head else {"": "cnn"}
        outputs = {f"{head}logits": classifier(x, classes, name) for head, name in heads.items()}
        outputs |= {f"{head}probabilities": keras.ops.softmax(outputs[f"{head}logits"]) for head in heads}
        return keras.Model({"face": face}, outputs, name="static")
