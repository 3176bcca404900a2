"""Which samples look like one person. It errs towards joining: that costs a split nothing, and parting leaks."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from fer_tf.vision.appearance import COLOURS, TINTS, appearance_distances

# The mean distance between two groups' faces up to which they join, and the share of all that one group may then have.
# People in one studio look alike, so a stricter distance follows. Chosen on the sets of `benchmarks.leaks`.
LIMITS = {0.58: 0.6, 0.5: 0.4}
GREY_STRETCH = 2.5  # Grey faces lack the tints that tell people apart, so their brightness counts for more.
BLOCK, ROUNDS, SKETCH = 2048, 4, 48


def lookalike_groups(appearances: np.ndarray) -> np.ndarray | None:
    """A number for each appearance, or None if nearly all look like one person."""
    for limit, share in LIMITS.items():
        if np.bincount(groups := _groups_within(limit, appearances)).max() <= share * len(appearances):
            return groups
    return None


def _groups_within(limit: float, appearances: np.ndarray) -> np.ndarray:
    """By average linkage.

    So that the work grows with their count and not its square, only those in one block of like faces are compared.
    Each round does so with other blocks, and with the groups of the round before in place of their faces.
    """
    owners, rng = np.arange(len(appearances)), np.random.default_rng(0)
    means, sizes, spreads = appearances, np.ones(len(owners)), np.zeros(len(owners))
    greys = np.concatenate([_are_grey(part) for part in _parts(appearances)])
    for _ in range(ROUNDS):
        blocks = list(_blocks(np.arange(len(means)), _sketch(means, rng), rng))
        numbers, merged, count = np.zeros(len(means), int), [], 0
        for block in blocks:
            squares = _distances(means[block], greys[block]) ** 2 + spreads[block] + spreads[block, None]
            numbers[block] = count + (found := _clusters(squares, limit**2))
            weights = csr_array((sizes[block], (found, np.arange(len(block)))))
            shares = csr_array(weights / weights.sum(1)[:, None]).astype(np.float32)
            mean, spread = (shares @ means[block] + 0.5).astype(np.uint8), (shares * (shares @ squares)).sum(1) / 2
            # Everyone's mean edges are much alike, so one member's stand for them.
            mean[:, COLOURS:] = means[block[np.unique(found, return_index=True)[1]], COLOURS:]
            merged.append((mean, weights.sum(1), spread, shares @ greys[block] > 0.5))
            count += len(spread)
        owners = numbers[owners]
        if len(blocks) == 1 or count > 0.99 * len(means):
            break
        means, sizes, spreads, greys = map(np.concatenate, zip(*merged, strict=True))
    return owners


def _clusters(distances: np.ndarray, limit: float) -> np.ndarray:
    if len(distances) < 2:
        return np.zeros(len(distances), int)
    return fcluster(linkage(squareform(distances, checks=False), "average"), limit, "distance") - 1


def _distances(appearances: np.ndarray, greys: np.ndarray) -> np.ndarray:
    stretched = appearances.astype(np.float32)
    stretched[greys, :COLOURS] *= GREY_STRETCH
    return appearance_distances(stretched, stretched).numpy()


def _are_grey(appearances: np.ndarray) -> np.ndarray:
    """Each of a grey face's two tints falls between the same two bins everywhere."""
    return appearances[:, :COLOURS].reshape(len(appearances), -1, 2 * len(TINTS)).any(1).sum(1) <= 4


def _sketch(appearances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few random directions keep distances well enough to sort by."""
    directions = rng.standard_normal((COLOURS, SKETCH), np.float32)
    return np.concatenate([part[:, :COLOURS] @ directions for part in _parts(appearances)])


def _blocks(among: np.ndarray, sketch: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    if len(among) <= BLOCK:
        yield among
        return
    one, other = sketch[rng.choice(among, 2, replace=False)]
    for half in np.array_split(among[np.argsort(sketch[among] @ (one - other))], 2):
        yield from _blocks(half, sketch, rng)


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // BLOCK + 1)
