"""Join a recording's tracks into people: by appearance, and never two that are seen together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fer_tf.analysis.footage import Footage
from fer_tf.inference.steady import spans_of
from fer_tf.vision.appearance import COLOURS, TINTS

AT_ONCE = 200  # So many tracks at a time meet the so many people seen longest, which keeps the work linear.
GREY_SHARE = 0.9  # Of the colour histograms, in the bins without a tint.


class Likeness(NamedTuple):
    """How far apart one person's mean appearances may lie, as unit vectors. Chosen with `benchmarks.calls`."""

    settled: float = 0.25  # If both are means over much footage.
    glimpsed: float = 0.75  # What a mean over one second adds, which shows one expression and pose.
    gathered: float = 0.15  # What is added in a gathering, where two people would have been seen together.


CHOSEN = Likeness()


@dataclass
class _Groups:
    """Of tracks, which may take each other in."""

    products: np.ndarray  # Of their summed appearances with each other.
    apart: np.ndarray  # Whether two are seen together.
    seen_s: np.ndarray
    most: np.ndarray  # Of each, the most faces in any of its frames; its last frame; and minus its first.

    def doubts(self, group: int, by: Likeness) -> np.ndarray:
        """Of joining it to each other group. From 1 on, they stay two people."""
        lengths, (crowds, lasts, firsts) = np.sqrt(np.diag(self.products)) + 1e-9, self.most.T
        distances = np.sqrt(np.maximum(2 - 2 * self.products[group] / lengths[group] / lengths, 0))
        take_turns = (-firsts[group] < lasts) & (-firsts < lasts[group])
        gathered = np.maximum(crowds[group], crowds) + take_turns >= 3  # So not a host's guests, one after another.
        unsettled = 1 / np.maximum(self.seen_s, 1)
        allowed = np.hypot(by.settled, by.glimpsed * np.sqrt(unsettled[group] + unsettled)) + by.gathered * gathered
        return np.where(self.apart[group], np.inf, distances / allowed)

    def leaders(self, by: Likeness) -> np.ndarray:
        """Join the two that leave least doubt, for as long as any may be. Gives the group that each ends up in."""
        leaders = np.arange(count := len(self.seen_s))
        table = np.array([self.doubts(group, by) for group in range(count)])
        while table.min() < 1:
            kept, gone = sorted(divmod(int(table.argmin()), count))
            for totals in (self.products, self.products.T, self.apart, self.apart.T, self.seen_s):
                totals[kept] += totals[gone]
            self.most[kept], leaders[leaders == gone] = np.maximum(self.most[kept], self.most[gone]), kept
            self.apart[gone], self.apart[:, gone], table[gone], table[:, gone] = True, True, np.inf, np.inf
            table[kept] = table[:, kept] = self.doubts(kept, by)
        return leaders


def people_of(footage: Footage, by: Likeness = CHOSEN) -> np.ndarray:
    """Each track's person, counted from 0 in order of appearance, and then from the left."""
    count, tracks, frames = len(footage.appearances), footage.tracks, footage.frames
    seen_s, looks = np.bincount(tracks, spans_of(footage.times)[frames], count), _looks(footage)
    present = csr_array((np.ones(len(tracks)), (tracks, frames)), (count, len(footage.times)))
    together, owners, most = present @ present.T, np.arange(count), np.full((count, 3), -len(footage.times))
    np.maximum.at(most, tracks, np.column_stack([np.bincount(frames)[frames], frames, -frames]))
    for start in range(0, count, AT_ONCE):
        known = np.unique(owners[:start])
        known = known[np.argsort(-np.bincount(owners, seen_s)[known], kind="stable")[:AT_ONCE]]
        names = np.append(known, owners[start : start + AT_ONCE])
        members = csr_array(names[:, None] == owners, dtype=np.float32)
        sums, apart = (members @ looks).astype(float), (members @ together @ members.T).toarray() > 0
        groups, (rows, own) = _Groups(sums @ sums.T, apart, members @ seen_s, most[names]), members.nonzero()
        owners[own], most[names] = names[groups.leaders(by)[rows]], groups.most
    arrivals = owners[tracks[np.lexsort((footage.boxes[:, 0], frames))]]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(arrivals.tolist()))}
    return np.array([numbers[owner] for owner in owners.tolist()], int)


def appearances_of(footage: Footage, people: np.ndarray) -> np.ndarray:
    """Each person's mean."""
    sums = np.zeros((people.max(initial=-1) + 1, footage.appearances.shape[1]), np.float32)
    np.add.at(sums, people, footage.appearances)
    return sums / np.bincount(people[footage.tracks])[:, None]


def _looks(footage: Footage) -> np.ndarray:
    """Each track's summed colours, which outlast an expression. In grey footage they are all alike, so its edges."""
    colours, edges = np.hsplit(footage.appearances, [COLOURS])
    tints = np.square(colours.sum(0)).reshape(-1, len(TINTS)).sum(0)
    if tints[np.abs(TINTS).argmin()] > GREY_SHARE * tints.sum():
        return edges - 128 * np.bincount(footage.tracks)[:, None]
    return np.ascontiguousarray(colours)
