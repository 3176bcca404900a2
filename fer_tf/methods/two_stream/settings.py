"""The defaults are the paper's."""

from collections.abc import Iterator
from dataclasses import dataclass

from fer_tf.config.settings import Config, Schedule, between
from fer_tf.errors import UserError
from fer_tf.methods import compact

PRESETS: dict[str, dict] = {
    "compact": {
        "validation_share": 0.0625,  # They only draw the curves and set the temperature.
        # At 64 or less the last maps are smaller than a kernel, for which oneDNN has no fast code.
        "preprocess": {"size": 72, "fps": 6.0, "flow_bound": 4.5},
        "sampling": {"window": 4, "face_offset": 2, "test_windows": 5, "test_flips": True},
        "augment": {**compact.AUGMENT, "mixup": 0.3, "still_share": 0.05},
        "two_stream": {"width": 0.125, "lrn": False, "compress_motion": True, "stream_loss": 1.0, "stream_vote": True},
        "train": {**compact.SCHEDULE, "epochs": 36},
    },
    "fine-tuning": {
        "preprocess": {"size": 96, "flow_bound": 6.0},
        "sampling": {"trim": False, "test_windows": 7},
        "train": compact.FINE_TUNING,
    },
}


@dataclass(frozen=True)
class Streams:
    width: float = between(0.01, 4, default=1.0)  # Multiplies the paper's filter counts.
    pools: int = between(1, 4, default=4)  # So many groups end in a pool. Fewer leave a small face a larger last map.
    static: bool = True
    motion: bool = True
    shared_weights: bool = True
    attention: bool = True
    compress_motion: bool = False  # A tanh on the flow, so that a jaw does not drown out the brows.
    lrn: bool = True
    batch_norm: bool = True
    stream_loss: float = between(0, 10, default=0.0)  # Weight of a classifier on each stream.
    stream_vote: bool = False  # Those classifiers also take part in the answer.


@dataclass(frozen=True)
class ScheduleWithLead(Schedule):
    motion_lead: int = between(0, 100, default=0)  # The motion stream first trains alone, this many times as long.


@dataclass(frozen=True)
class TwoStreamConfig(Config):
    train: ScheduleWithLead = ScheduleWithLead()
    two_stream: Streams = Streams()

    network_keys = ("two_stream",)

    @property
    def face_networks(self) -> tuple[str, ...]:
        return ("static_",) * self.two_stream.static

    @property
    def reads_motion(self) -> bool:
        return self.two_stream.motion

    @property
    def has_stream_classifiers(self) -> bool:
        return self.two_stream.static and self.two_stream.motion and self.two_stream.stream_loss > 0

    @property
    def motion_goes_first(self) -> bool:
        return self.train.motion_lead > 0 and self.has_stream_classifiers and self.augment.still_share < 1

    def check(self) -> None:
        super().check()
        if not (self.two_stream.static or self.two_stream.motion):
            raise UserError("two_stream.static and two_stream.motion cannot both be false.")
        if self.two_stream.motion and not self.preprocess.flow:
            raise UserError("The motion stream needs preprocess.flow; or set two_stream.motion=false.")

    def idle(self) -> Iterator[tuple[str, str]]:
        yield from super().idle()
        yield "resnet.side", "with the two-stream method, whose streams see preprocess.size"
        if self.backbone != "paper":
            yield "two_stream.lrn two_stream.batch_norm two_stream.pools", f"with backbone={self.backbone}"
        if self.two_stream.stream_vote and not self.has_stream_classifiers:
            yield "two_stream.stream_vote", "with one stream, or two_stream.stream_loss=0"
        if self.two_stream.stream_loss and not self.has_stream_classifiers:
            yield "two_stream.stream_loss", "with one stream"
        if self.train.motion_lead and not self.motion_goes_first:
            yield "train.motion_lead", "with one stream, two_stream.stream_loss=0, or no motion to train on"
