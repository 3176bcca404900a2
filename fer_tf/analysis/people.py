"""Join a recording's tracks into people: by appearance, and never two that are seen together."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fer_tf.analysis.footage import Footage
from fer_tf.inference.steady import spans_of
from fer_tf.vision.appearance import appearance_distances

GLIMPSE_S = 3.0  # Footage of one expression and pose; a person's mean appearance settles over several such.
AT_ONCE = 200  # So many tracks at a time meet the so many people seen longest, which keeps the work linear.


class Likeness(NamedTuple):
    """How far apart one person's mean appearances may lie. Chosen with `benchmarks.calls`."""

    settled: float = 0.25  # If both are means over much footage.
    glimpsed: float = 0.2  # What a mean over one glimpse adds.


CHOSEN = Likeness()


def people_of(footage: Footage, by: Likeness = CHOSEN) -> np.ndarray:
    """Each track's person, counted from 0 in order of appearance, and then from the left."""
    count = len(footage.appearances)
    faces = np.bincount(footage.tracks, minlength=count)
    seen_s = np.bincount(footage.tracks, spans_of(footage.times)[footage.frames], count)
    present = csr_array((np.ones(len(footage.tracks)), (footage.tracks, footage.frames)), (count, len(footage.times)))
    together, owners = present @ present.T, np.arange(count)
    for start in range(0, count, AT_ONCE):
        known = np.unique(owners[:start])
        known = known[np.argsort(-np.bincount(owners, seen_s)[known], kind="stable")[:AT_ONCE]]
        groups = np.append(known, owners[start : start + AT_ONCE])
        members = csr_array(groups[:, None] == owners, dtype=np.float32)
        apart = (members @ together @ members.T).toarray() > 0
        leaders = _leaders(members @ footage.appearances, members @ faces, members @ seen_s, apart, by)
        rows, tracks = members.nonzero()
        owners[tracks] = groups[leaders[rows]]
    arrivals = owners[footage.tracks[np.lexsort((footage.boxes[:, 0], footage.frames))]]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(arrivals.tolist()))}
    return np.array([numbers[owner] for owner in owners.tolist()], int)


def appearances_of(footage: Footage, people: np.ndarray) -> np.ndarray:
    """Each person's mean."""
    sums = np.zeros((people.max(initial=-1) + 1, footage.appearances.shape[1]), np.float32)
    np.add.at(sums, people, footage.appearances)
    return sums / np.bincount(people[footage.tracks])[:, None]


def _leaders(sums: np.ndarray, faces: np.ndarray, seen_s: np.ndarray, apart: np.ndarray, by: Likeness) -> np.ndarray:
    """Join the two groups that are most alike, for as long as any are. Gives the group that each ends up in."""
    count = len(sums)
    leaders, means = np.arange(count), np.float32(sums / faces[:, None])

    def doubts(group: int, distances: np.ndarray) -> np.ndarray:
        """Of joining it to each other group. Past 1, they stay two people."""
        unsettled = GLIMPSE_S / np.maximum(seen_s, GLIMPSE_S)
        allowed = by.settled + by.glimpsed * np.sqrt(unsettled[group] + unsettled)
        return np.where(apart[group], np.inf, distances / allowed)

    table = np.array([doubts(*each) for each in enumerate(appearance_distances(means, means).numpy())])
    while table.min() < 1:
        kept, gone = sorted(divmod(int(table.argmin()), count))
        for totals in (sums, faces, seen_s):
            totals[kept] += totals[gone]
        leaders[leaders == gone], means[kept] = kept, sums[kept] / faces[kept]
        apart[kept] = apart[:, kept] = apart[kept] | apart[gone]
        apart[gone], apart[:, gone], table[gone], table[:, gone] = True, True, np.inf, np.inf
        distances, open_to = np.zeros(count), ~apart[kept]
        distances[open_to] = appearance_distances(means[[kept]], means[open_to]).numpy()[0]
        table[kept] = table[:, kept] = doubts(kept, distances)
    return leaders
