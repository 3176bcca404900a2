"""The folds of a run, such that no copy, and no person where that can be told, is on both sides."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fer_tf.datasets.splits import Fold, make_folds
from fer_tf.experiment.inheritance import without_leaks
from fer_tf.experiment.plan import Plan
from fer_tf.pipelines.cache import read_looks
from fer_tf.pipelines.copies import copy_groups, joined
from fer_tf.pipelines.items import Prepared
from fer_tf.pipelines.lookalikes import lookalike_groups

log = logging.getLogger(__name__)


def guarded_folds(plan: Plan, items: Sequence[Prepared]) -> tuple[list[Fold], list[str]]:
    """Of preprocessed items, which are marked with their copies and kin; and what was assumed."""
    notes = _mark(items) if plan.config.guard else []
    folds = without_leaks(plan.inherited, items, make_folds([item.sample for item in items], plan.config), plan.dataset)
    if seen := sum(len(fold.seen) for fold in folds):
        notes.append(f"{seen:,} test samples are left out, because {plan.config.init_from} has trained on them.")
    for note in notes:
        log.info(note)
    return folds, notes


def mark_copies(items: Sequence[Prepared]) -> np.ndarray:
    """Give near-copies one `content`. Gives each item's group."""
    copies, originals = copy_groups(items), dict[int, str]()
    for item, group in zip(items, copies, strict=True):
        item.content = originals.setdefault(group, item.digest)
    return copies


def _mark(items: Sequence[Prepared]) -> list[str]:
    copies, notes = mark_copies(items), []
    if repeats := len(items) - len(set(copies)):
        notes.append(f"{repeats:,} samples are copies or near-copies of others. None is trained on if one is held out.")
    if any(item.sample.subject for item in items):
        return notes

    kin = copies if (people := _people(items)) is None else joined(copies, people)
    sizes = Counter(kin.tolist())
    if people is None:
        notes.append(
            "Most or all samples look like one person, who is then on both sides of the split. "
            "The figures say nothing about other people."
        )
    else:
        notes.append(
            f"There are no subject ids, so samples that look like one person are kept together: {len(sizes):,} groups, "
            f"the largest of {max(sizes.values()):,}. A sheet with a subject column would make this certain."
        )
    names = {group: f"(alike {number})" for number, group in enumerate((g for g in sizes if sizes[g] > 1), 1)}
    for item, group in zip(items, kin.tolist(), strict=True):
        item.sample = replace(item.sample, kin=names.get(group))
    return notes


def _people(items: Sequence[Prepared]) -> np.ndarray | None:
    """An item without a face is nobody's."""
    people, faces = np.arange(len(items)) + len(items), [n for n, item in enumerate(items) if item.status == "ok"]
    groups = lookalike_groups(np.array([look.appearance for look in read_looks([items[n].path for n in faces])]))
    if groups is None:
        return None
    people[faces] = groups
    return people
