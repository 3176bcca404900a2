"""Join a recording's tracks into people: by appearance, and never two that are seen together."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fer_tf.analysis.footage import Footage
from fer_tf.inference.steady import spans_of
from fer_tf.vision.appearance import appearance_distances

GLIMPSE_S = 3.0  # Footage of one expression and pose; a person's mean appearance settles over several such.


class Likeness(NamedTuple):
    """How far apart one person's mean appearances may lie. Chosen with `benchmarks.analysis`."""

    settled: float = 0.25  # If both are means over much footage.
    glimpsed: float = 0.2  # What a mean over one glimpse adds.


CHOSEN = Likeness()


def people_of(footage: Footage, by: Likeness = CHOSEN) -> np.ndarray:
    """Each track's person, counted from 0 in order of appearance, and then from the left."""
    count = len(footage.appearances)
    sums, faces = footage.appearances.astype(np.float64), np.bincount(footage.tracks, minlength=count)
    seen_s = np.bincount(footage.tracks, spans_of(footage.times)[footage.frames], count)
    present = csr_array((np.ones(len(footage.tracks)), (footage.tracks, footage.frames)), (count, len(footage.times)))
    apart = (present @ present.T).astype(bool).toarray()
    owners, means = np.arange(count), (sums / faces[:, None]).astype(np.float32)

    def doubts(group: int, distances: np.ndarray) -> np.ndarray:
        """Of joining it to each other group. Past 1, they stay two people."""
        unsettled = GLIMPSE_S / np.maximum(seen_s, GLIMPSE_S)
        return np.where(
            apart[group], np.inf, distances / (by.settled + by.glimpsed * np.sqrt(unsettled[group] + unsettled))
        )

    table = np.array([doubts(*each) for each in enumerate(appearance_distances(means, means).numpy())])
    while table.min(initial=np.inf) < 1:
        kept, gone = sorted(divmod(int(table.argmin()), count))
        for totals in (sums, faces, seen_s):
            totals[kept] += totals[gone]
        owners[owners == gone], means[kept] = kept, sums[kept] / faces[kept]
        apart[kept] = apart[:, kept] = apart[kept] | apart[gone]
        apart[gone], apart[:, gone], table[gone], table[:, gone] = True, True, np.inf, np.inf
        distances, open_to = np.zeros(count), ~apart[kept]
        distances[open_to] = appearance_distances(means[[kept]], means[open_to]).numpy()[0]
        table[kept] = table[:, kept] = doubts(kept, distances)
    arrivals = owners[footage.tracks[np.lexsort((footage.boxes[:, 0], footage.frames))]]
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(arrivals.tolist()))}
    return np.array([numbers[owner] for owner in owners.tolist()], int)


def appearances_of(footage: Footage, people: np.ndarray) -> np.ndarray:
    """Each person's mean."""
    sums = np.zeros((people.max(initial=-1) + 1, footage.appearances.shape[1]), np.float32)
    np.add.at(sums, people, footage.appearances)
    return sums / np.bincount(people[footage.tracks])[:, None]


def matches(first: np.ndarray, second: np.ndarray, limit: float) -> dict[int, int]:
    """Who of one group is who of another, from their appearances: the most alike first, and nobody twice."""
    distances, found = appearance_distances(first, second).numpy(), {}
    while distances.min(initial=np.inf) <= limit:
        row, column = divmod(int(distances.argmin()), len(second))
        found[row], distances[row], distances[:, column] = column, np.inf, np.inf
    return found
