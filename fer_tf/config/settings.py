"""The settings that all methods share. A stored run that lacks a key means its default, so defaults never change."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from fer_tf.errors import UserError

Preset = Literal["paper", "compact"]
Protocol = Literal["official", "holdout", "kfold", "loso", "all"]
ReferenceKind = Literal["none", "neutral", "others"]
Retrain = Literal["auto", "nothing", "classifier", "everything"]


def between(low: float, high: float, default: float) -> Any:
    return field(default=default, metadata={"ge": low, "le": high})


@dataclass(frozen=True)
class Preprocess:
    """From frames to what the cache holds."""

    size: int = between(32, 512, default=224)  # Side of the aligned face, in pixels.
    colour: bool = False
    lighting: bool = True
    flow: bool = True
    flow_bound: float = between(0.1, 100, default=8.0)  # Pixels a frame; flow is clipped here.
    fps: float = between(0.01, 1000, default=25.0)  # Lowered to the data's own rate where that is slower.

    @property
    def input_shape(self) -> tuple[int, int, int]:
        """Of a face as a network gets it."""
        return self.size, self.size, 3 if self.colour and not self.lighting else 1


@dataclass(frozen=True)
class Sampling:
    """From a clip to windows: a face and the flow fields that follow it."""

    window: int = between(1, 100, default=10)  # L
    face_offset: int = between(0, 99, default=0)  # Which frame of the window gives the face.
    trim: bool = True  # Leave out each end of a clip.
    test_windows: int = between(1, 100, default=3)
    test_flips: bool = False  # Also score each window mirrored, and average.
    peak: float = between(0, 10, default=0.0)  # A window counts in its clip by (1 - its neutral score) to this power.
    frames: Literal["random", "middle", "every"] = "random"  # The last two also replace the test windows.


@dataclass(frozen=True)
class Augment:
    flip: bool = True  # Not for classes that tell left from right.
    shift: float = between(0, 0.5, default=0.0)  # As a share of the side.
    zoom: float = between(0, 0.5, default=0.0)
    contrast: float = between(0, 1, default=0.0)
    erase: float = between(0, 1, default=0.0)  # Share of samples that lose a random rectangle.
    mixup: float = between(0, 0.5, default=0.0)  # The largest share of another sample that is blended in.
    hardship: bool = False  # Loose crops, bad light, blur, compression, and covered faces that teach doubt.
    still_share: float = between(0, 1, default=0.1)  # Share of samples that lose their motion.


@dataclass(frozen=True)
class ResNet:
    width: int = between(1, 256, default=64)  # Filters in the first stage.
    side: int = between(32, 512, default=96)  # A channel resizes the face to this.
    standardise: bool = False  # Each face's own brightness and contrast are taken out first.


@dataclass(frozen=True)
class Schedule:
    epochs: int = between(1, 10_000, default=60)
    batch_size: int = between(1, 65_536, default=32)  # Over all devices together.
    learning_rate: float = between(1e-8, 1, default=0.002)
    warmup: float = between(0, 0.9, default=0.05)  # Share of the steps; a cosine decay follows.
    weight_decay: float = between(0, 10, default=0.0)
    label_smoothing: float = between(0, 0.9, default=0.0)
    balance: float = between(0, 1, default=0.0)  # How much of the lean towards common classes is taken out.
    temperature: float = between(0, 10, default=0.0)  # Of the scores; 0 fits it on the validation samples.
    mixed_precision: bool = False  # Classifiers train in bfloat16; weights and answers stay float32.
    keep: Literal["best", "last"] = "best"  # Which epoch; "best" is judged on the validation samples.
    retrain: Retrain = "everything"  # How much of the model to start from; "auto" chooses on validation samples.


@dataclass(frozen=True)
class Config:
    """A method's settings extend these with tables of their own, and override the facts at the end."""

    dataset: str
    data_dir: str = ""
    columns: str = ""  # Of a sheet, where their titles leave doubt: "path=image,label=choice".
    cropped: bool = False  # The pictures are faces already, so none is searched for.
    init_from: str = "none"  # A run, a shipped model or a backbone's public weights, to take the first weights from.
    method: str = "two-stream"
    backbone: str = "paper"  # Of the networks that see the face: the method's own, or one of `nn.backbones`.
    preset: Preset = "paper"
    protocol: Protocol = "holdout"
    folds: int = between(2, 100, default=5)  # Holdout tests on the first of these folds.
    validation_share: float = between(0, 0.5, default=0.125)  # Of the training side.
    guard: bool = False  # No split parts copies of a picture or, without subject ids, faces that look alike.
    reference: ReferenceKind = "none"  # Test samples are also scored against such recordings of the same person.
    seed: int = between(0, 2**31 - 1, default=0)
    split_seed: int = between(0, 2**31 - 1, default=0)  # Apart, so that runs with other seeds share their folds.
    preprocess: Preprocess = Preprocess()
    sampling: Sampling = Sampling()
    augment: Augment = Augment()
    resnet: ResNet = ResNet()
    train: Schedule = Schedule()

    network_keys: ClassVar[tuple[str, ...]] = ()  # The tables or keys that shape the method's own network.
    uses_references: ClassVar[bool] = False  # Whether it needs the neutral faces that are not a class's samples.

    @property
    def face_networks(self) -> tuple[str, ...]:
        """How the weights of each network that sees the face are named, for `init_from`."""
        return ()

    @property
    def reads_motion(self) -> bool:
        return False

    @property
    def reads_reference(self) -> bool:
        """Whether the network itself takes a reference face. Any other has its scores corrected."""
        return False

    @property
    def needs_validation(self) -> bool:
        """Whether anything is chosen on validation samples. If not, a fit on everything holds none back."""
        return self.train.keep == "best" or self.train.retrain == "auto"

    @property
    def product(self) -> str:
        """What a run makes, and the name of its folder. Only a "model" classifies."""
        return "model"

    @property
    def reused_run(self) -> str:
        """A run, some of whose weights are used as they are."""
        return ""

    def without_paths(self) -> Self:
        return replace(self, data_dir="", columns="")

    def check(self) -> None:
        """Raise a UserError for settings that contradict each other."""
        if self.augment.hardship and self.reads_motion:
            raise UserError("augment.hardship moves the face and not its flow, so it is not for a motion stream.")

    def idle(self) -> Iterator[tuple[str, str]]:
        """Keys or tables, between spaces, that have no effect; and why."""
        if self.sampling.frames != "random":
            yield "sampling.test_windows", f"with sampling.frames={self.sampling.frames}"
        if not self.reads_motion:
            yield "augment.still_share", "without a motion stream"
