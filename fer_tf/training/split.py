"""A fold's prepared samples, parted into what training may see and what it may not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fer_tf.datasets import Dataset, subjects_of
from fer_tf.datasets.splits import Fold
from fer_tf.errors import UserError
from fer_tf.media.segments import overlap_test
from fer_tf.pipelines.items import Prepared, usable


class Neutrals(NamedTuple):
    """Where a side's neutral faces come from, besides its samples of the class "neutral"."""

    references: Sequence[Prepared] = ()
    first_frames: bool = False
    comparable: bool = True  # Whether a subject looks alike in all samples.

    @staticmethod
    def of(side: Sequence[Prepared], references: Sequence[Prepared], dataset: Dataset) -> Neutrals:
        subjects = set(subjects_of(item.sample for item in side))
        own = [item for item in usable(references) if item.sample.subject in subjects]
        return Neutrals(own, dataset.starts_neutral, dataset.one_setting)


class TrainingSide(NamedTuple):
    """All that training may see of a fold. Its test samples are not here."""

    train: Sequence[Prepared]
    validation: Sequence[Prepared]
    classes: Sequence[str]
    neutrals: Neutrals = Neutrals()

    @property
    def validation_truth(self) -> np.ndarray:
        return np.array([self.classes.index(item.sample.label) for item in self.validation])


class FoldData(NamedTuple):
    training: TrainingSide
    test: Sequence[Prepared]
    test_neutrals: Neutrals = Neutrals()  # For the report, and for --reference. No plain score uses them.
    twins: Sequence[Prepared] = ()  # Kept from training, because a held-out sample has some of the same content.


def split_fold(fold: Fold, items: Sequence[Prepared], references: Sequence[Prepared], dataset: Dataset) -> FoldData:
    item_of = {item.sample: item for item in items}
    train, validation, test = ([item_of[s] for s in side] for side in (fold.train, fold.validation, fold.test))
    train, twins = _without_twins(usable(train), [*validation, *test])
    validation, more_twins = _without_twins(usable(validation), test)
    if not train:
        copies = f": {len(twins):,} are copies or near-copies of held-out ones" if twins else ""
        raise UserError(f"Fold {fold.name} has no usable training sample{copies}. Add data, or use --protocol all.")
    training = TrainingSide(train, validation, dataset.classes, Neutrals.of([*train, *validation], references, dataset))
    return FoldData(training, test, Neutrals.of(test, references, dataset), twins + more_twins)


def _without_twins(items: Sequence[Prepared], held_out: Sequence[Prepared]) -> tuple[list[Prepared], list[Prepared]]:
    contents, overlaps = {item.content for item in held_out}, overlap_test(item.sample.media for item in held_out)
    twins = dict.fromkeys(item for item in items if item.content in contents or overlaps(item.sample.media))
    return [item for item in items if item not in twins], list(twins)
