"""What every reader gives: labelled samples, and an account of what it left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fer_tf.datasets.raters import Agreement
from fer_tf.media import Media

Split = Literal["train", "val", "test"]


@dataclass(frozen=True, eq=False, slots=True)
class Sample:
    source: str  # Unique in its data set; for a file, the path from the data folder.
    media: Media
    label: str
    subject: str | None = None
    split: Split | None = None
    votes: Mapping[str, float] | None = None  # A soft label: shares by class, summing to 1.
    intended: str | None = None  # What it was meant to show, where the label says how it looks.
    pose: int | None = None  # Yaw in degrees.
    cropped: bool = False  # The image is already a face, so it is not searched for one.
    groups: Mapping[str, str] | None = None  # Such as {"sex": "female"}. They serve only to break the figures down.
    kin: str | None = None  # Without a subject id: shared by samples that seem to be copies, or of one person.

    @property
    def person(self) -> str | None:
        """As far as it is known or assumed."""
        return self.kin if self.subject is None else self.subject


class Skipped(NamedTuple):
    source: str
    reason: str


@dataclass(frozen=True)
class Dataset:
    name: str
    terms: str  # Credit and licence; a trained model carries them.
    samples: Sequence[Sample]
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()  # What a reader of any figure from this data must know.
    references: Sequence[Sample] = ()  # Neutral faces of a set in which neutral is not a class.
    starts_neutral: bool = False  # Each clip's first frame is a neutral face.
    one_setting: bool = True  # A subject looks alike in all samples, so that neutral and expressive ones pair.
    published: Mapping[str, int] = field(default_factory=dict)  # Counts by split, or under "all".
    agreement: Agreement | None = None  # Of the raters, where a sheet has several.

    @property
    def classes(self) -> list[str]:
        return sorted({sample.label for sample in self.samples})


def subjects_of(samples: Iterable[Sample]) -> list[str]:
    return sorted({sample.subject for sample in samples if sample.subject is not None})
