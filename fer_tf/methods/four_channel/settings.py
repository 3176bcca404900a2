"""The defaults are the paper's, or where it is silent, the original CycleGAN's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

from fer_tf.config.settings import Config, between
from fer_tf.errors import UserError
from fer_tf.methods import compact
from fer_tf.methods.four_channel.channels import Channel

PRESETS: dict[str, dict] = {
    "paper": {
        "preprocess": {"size": 299, "colour": True, "lighting": False, "flow": False},
        "sampling": {"window": 1, "frames": "middle"},
    },
    "compact": {
        "preprocess": {"size": 48, "fps": 6.0, "flow": False, "flow_bound": 3.0},
        "sampling": {"window": 1, "test_windows": 7, "test_flips": True},
        "augment": {**compact.AUGMENT, "erase": 0.0, "mixup": 0.3},  # The generator has never seen an erased face.
        "flow": {"measured_share": 0.7},
        "channel": {"width": 8, "residual": True},
        "gan": {
            **{"image": "signed", "targets": "pair", "loss": "least-squares", "paired_weight": 100.0},
            **{"width": 8, "blocks": 3, "outer_kernel": 3, "epochs": 7, "batch_size": 16, "learning_rate": 0.002},
        },
        "train": {**compact.SCHEDULE, "epochs": 30},
    },
    "fine-tuning": {
        "sampling": {"trim": False, "test_flips": False},
        "flow": {"side": 48},
        "train": {**compact.FINE_TUNING, "learning_rate": 0.0008},
    },
}


@dataclass(frozen=True)
class Gan:
    image: Literal["difference", "tvl1", "signed"] = "difference"
    targets: Literal["template", "pair"] = "template"  # Each class's mean image, or the single images.
    loss: Literal["log", "least-squares"] = "log"
    paired_weight: float = between(0, 1000, default=0.0)  # Of an L1 term between a face's image and its target.
    width: int = between(1, 256, default=64)
    blocks: int = between(1, 32, default=9)
    outer_kernel: int = between(1, 9, default=7)  # Of a generator's first and last convolution.
    epochs: int = between(1, 10_000, default=100)
    batch_size: int = between(1, 65_536, default=8)
    learning_rate: float = between(1e-8, 1, default=0.0002)
    only: bool = False  # Stop after the generator, to use it on other data.


@dataclass(frozen=True)
class Flow:
    """CNN-3 and CNN-4."""

    side: int = between(0, 512, default=0)  # They are the backbone too, and see this size. At 0 they are the paper's.
    measured_share: float = between(0, 1, default=0.0)  # Of training samples: measured from a reference, not generated.


@dataclass(frozen=True)
class FourChannelConfig(Config):
    generator: str = ""  # A four-channel run whose generator is used instead of training one.
    channel: Channel = Channel()
    flow: Flow = Flow()
    gan: Gan = Gan()

    network_keys = ("channel", "flow.side", "gan.image")
    uses_references = True

    @property
    def face_networks(self) -> tuple[str, ...]:
        return () if self.gan.only else ("cnn1_", "cnn2_", *("cnn3_", "cnn4_") * self.flow_has_backbone)

    @property
    def flow_has_backbone(self) -> bool:
        return self.backbone != "paper" and self.flow.side > 0

    @property
    def reads_reference(self) -> bool:
        return self.flow.measured_share > 0 and not self.gan.only

    @property
    def needs_validation(self) -> bool:
        return not self.gan.only

    @property
    def product(self) -> str:
        return "generator" if self.gan.only else "model"

    @property
    def reused_run(self) -> str:
        return self.generator

    def without_paths(self) -> Self:
        return replace(self, data_dir="", generator="")

    def check(self) -> None:
        if self.sampling.peak:
            raise UserError("The fusion search needs a plain mean over each clip's frames. Set sampling.peak=0.")
        if self.augment.hardship and self.reads_reference:
            raise UserError("augment.hardship moves the face and not its measured flow. Set flow.measured_share=0.")
        if self.generator and self.gan.only:
            raise UserError("gan.only trains a generator, and --generator reuses one; choose either.")

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        if self.backbone == "paper":
            yield "flow.side", "without a backbone"
        if self.flow_has_backbone:
            yield "channel.width channel.residual", "where all four channels are the backbone"
        if self.generator:
            faces = "preprocess.size preprocess.colour preprocess.lighting preprocess.flow preprocess.flow_bound"
            yield f"gan {faces}", "with --generator, which brings its own"
        if self.gan.only:
            yield "train channel flow reference", "with gan.only (the generator's epochs are gan.epochs)"
