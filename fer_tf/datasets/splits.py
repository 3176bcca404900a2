"""Subject-disjoint folds. Validation subjects always come out of the training side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fer_tf.config import Config
from fer_tf.datasets.sample import Sample, subjects_of
from fer_tf.errors import UserError

INNER_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    name: str
    train: Sequence[Sample]
    validation: Sequence[Sample]
    test: Sequence[Sample]
    seen: Sequence[Sample] = ()  # Taken off the test side, because the model to start from has trained on them.


def make_folds(samples: Sequence[Sample], config: Config) -> list[Fold]:
    """The folds to train, in order. The last one's model is the run's; it has no test side if it fits on all."""
    everything = _fold("all", samples, [], config, validate=config.needs_validation)
    if config.protocol == "all":
        return [everything]
    if config.protocol == "official":
        return [_official(samples, config)]
    groups = _groups(samples)
    if len(groups) < 2:
        only = f"subject ({samples[0].subject})" if samples[0].subject else "sample, or copies of one"
        raise UserError(
            f"The data has one {only}, which cannot be split into training and test sides. "
            "Add others, or use --protocol all to train without a test figure."
        )
    if config.protocol == "loso":
        if any(sample.subject is None for sample in samples):
            raise UserError("Leave-one-subject-out needs a subject id for every sample. Use --protocol kfold.")
        tests = sorted(groups, key=lambda group: group[0].subject or "")
    elif config.protocol == "kfold" and len(groups) < config.folds:
        raise UserError(
            f"{config.folds} folds need as many subjects, and the data has, or looks like, {len(groups)}. "
            f"Use --set folds={len(groups)} or --protocol holdout."
        )
    else:
        tests = _deal(groups, config.folds, config.split_seed)
    folds = [_fold(str(n), _without(samples, test), test, config) for n, test in enumerate(tests, 1)]
    return folds[:1] if config.protocol == "holdout" else [*folds, everything]


def inner_folds(samples: Sequence[Sample]) -> np.ndarray:
    """A fold number for each sample of a training side. One person's samples are parted only if there is no other."""
    groups = _groups(samples)
    hands = _deal(groups if len(groups) > 1 else [[sample] for sample in samples], INNER_FOLDS, "inner")
    numbers = {sample: number for number, hand in enumerate(hands) for sample in hand}
    return np.array([numbers[sample] for sample in samples])


def describe_split(samples: Sequence[Sample], folds: Sequence[Fold]) -> list[str]:
    """What a reader of the figures must know about how the samples were parted."""
    held_back = f" but {len(folds[-1].validation):,} for validation" if folds[-1].validation else ""
    if not any(fold.test for fold in folds):
        return [f"The model was fitted on all samples{held_back}, so there is no test figure."]
    anonymous = sum(sample.subject is None for sample in samples)
    shared = {
        s for fold in folds for s in set(subjects_of(fold.test)) & set(subjects_of([*fold.train, *fold.validation]))
    }
    notes = []
    trained = {sample.kin for sample in (*folds[0].train, *folds[0].validation) if sample.kin}
    if resembling := sum(sample.kin in trained for sample in folds[0].test):
        notes.append(
            f"The given split is probably not subject-independent: {resembling:,} test samples resemble trained ones."
        )
    elif any(sample.kin for sample in samples):
        notes.append(
            "The split keeps like samples together, but without ids it is not subject-independent for certain."
        )
    elif anonymous:
        notes.append(
            f"{anonymous} of {len(samples)} samples have no subject id, so the split is not subject-independent."
        )
    if shared:
        notes.append(f"{len(shared)} subjects are on both sides of the given split, so it is not subject-independent.")
    if not notes:
        notes.append("No test subject is among the training or validation subjects of its fold.")
    validation = folds[0].validation
    if validation and validation[0].split != "val":
        how = "grouped by subject" if any(sample.person for sample in validation) else "stratified by class"
        notes.append(f"Validation samples come from the training side, {how}.")
    if len(folds) > 1:
        notes.append(
            f"Figures are pooled over {len(folds) - 1} folds. The run's model is a last fit on all samples{held_back}."
        )
    return notes


def _official(samples: Sequence[Sample], config: Config) -> Fold:
    train, validation, test = ([s for s in samples if s.split == split] for split in ("train", "val", "test"))
    if not train or not test:
        raise UserError("The data has no training and test split of its own. Use --protocol holdout or kfold.")
    return Fold("official", train, validation, test) if validation else _fold("official", train, test, config)


def _fold(name: str, side: Sequence[Sample], test: Sequence[Sample], config: Config, validate: bool = True) -> Fold:
    groups = _groups(side)
    if not validate or not config.validation_share or len(groups) < 2:
        return Fold(name, side, [], test)
    # Dealt afresh for each fold, so that no subject is kept from training in all of them.
    validation = _deal(groups, round(1 / config.validation_share), (config.split_seed, name))[0]
    return Fold(name, _without(side, validation), validation, test)


def _groups(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Samples that must stay together: a subject's, or kin. Any other stands alone."""
    groups = defaultdict(list)
    for sample in samples:
        groups[_group_name(sample)].append(sample)
    return list(groups.values())


def _group_name(sample: Sample) -> tuple[str, str]:
    return ("source", sample.source) if sample.person is None else ("subject", sample.person)


def _deal(groups: Sequence[list[Sample]], hands: int, seed: object) -> list[list[Sample]]:
    """Each group goes to the smallest hand so far. Going class by class stratifies the hands."""

    def order(group: list[Sample]) -> tuple[str, bytes]:
        counts = Counter(sample.label for sample in group)
        shuffled = hashlib.sha256(ascii((seed, _group_name(group[0]))).encode()).digest()
        return max(sorted(counts), key=counts.__getitem__), shuffled

    dealt: list[list[Sample]] = [[] for _ in range(hands)]
    for group in sorted(groups, key=order):
        min(dealt, key=len).extend(group)
    if any(group[0].kin for group in groups):  # These can be of any size, and the first hand is the one held out.
        fair = sum(map(len, dealt)) / hands
        dealt.sort(key=lambda hand: (not hand, max(abs(len(hand) - fair), fair / 4)))
    return dealt


def _without(samples: Sequence[Sample], taken: Sequence[Sample]) -> list[Sample]:
    gone = set(taken)
    return [sample for sample in samples if sample not in gone]
