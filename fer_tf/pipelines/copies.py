"""Which samples show the same pictures: saved again, resized, mirrored or brightened."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fer_tf.pipelines.cache import read_looks
from fer_tf.pipelines.fingerprints import as_rows, coarseness, near_pairs
from fer_tf.pipelines.items import Prepared

# Each limit has a part for any picture, and a part that a coarse one adds. Chosen with `benchmarks.leaks`.
SUSPECT_BITS = 22, 16
KNOWN_BITS = 12, 26  # Stricter, because a model keeps no thumbnails to confirm a suspicion with.
PIXEL_GAP = 0.4, 1.0  # In standard deviations of the thumbnail.
CHUNK = 4096


def copy_groups(items: Sequence[Prepared]) -> np.ndarray:
    """A number for each item, which it shares with its copies and with theirs."""
    printed = [index for index, item in enumerate(items) if item.fingerprint]
    chosen = [items[index] for index in printed]
    thumbnails = [look.thumbnails for look in read_looks([item.path for item in chosen])]
    alike = np.arange(len(items)) + len(items)
    alike[printed] = picture_groups(thumbnails, as_rows([item.fingerprint for item in chosen]), _coarseness(chosen))
    return joined(alike, np.unique([item.digest for item in items], return_inverse=True)[1])


def picture_groups(thumbnails: Sequence[np.ndarray], fingerprints: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """A fingerprint raises the suspicion. It holds if no spot differs, as the mouth does between two expressions."""
    groups, counts = np.arange(len(thumbnails)), np.array([len(each) for each in thumbnails], int)
    for first, second in near_pairs(fingerprints, fingerprints, _limit(SUSPECT_BITS, coarse)):
        new = (groups[first] != groups[second]) & (counts[first] == counts[second])
        pairs = np.stack([first[new], second[new]])
        for start in range(0, pairs.shape[1], CHUNK):
            chunk = pairs[:, start : start + CHUNK]
            same = _largest_gaps(thumbnails, chunk, counts[chunk[0]]) <= _limit(PIXEL_GAP, coarse[chunk].max(0))
            pairs[1, start : start + CHUNK] = np.where(same, chunk[1], chunk[0])
        groups = _linked(groups[pairs[0]], groups[pairs[1]], len(groups))[groups]
    return groups


def known_among(items: Sequence[Prepared], fingerprints: np.ndarray) -> set[Prepared]:
    """The items that are copies of the pictures with those fingerprints."""
    chosen = [item for item in items if item.fingerprint]
    sought, limits = as_rows([item.fingerprint for item in chosen]), _limit(KNOWN_BITS, _coarseness(chosen))
    return {chosen[index] for found, _ in near_pairs(sought, fingerprints, limits) for index in np.unique(found)}


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups that keep together whatever either of two groupings does."""
    offset = first.max(initial=0) + 1
    return _linked(first, second + offset, offset + second.max(initial=0) + 1)[first]


def _linked(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


def _largest_gaps(thumbnails: Sequence[np.ndarray], pairs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    def standardised(indices: np.ndarray) -> np.ndarray:
        pixels = np.concatenate([thumbnails[index] for index in indices], dtype=np.float32)
        return (pixels - pixels.mean((1, 2), keepdims=True)) / (pixels.std((1, 2), keepdims=True) + 1)

    first, second = map(standardised, pairs)
    gaps = (np.abs(first - view).max((1, 2)) for view in (second, second[..., ::-1]))
    return np.minimum(*(np.maximum.reduceat(each, np.cumsum(counts) - counts) for each in gaps))


def _coarseness(items: Sequence[Prepared]) -> np.ndarray:
    return coarseness(np.array([item.side for item in items]))


def _limit(parts: tuple[float, float], coarse: np.ndarray) -> np.ndarray:
    return parts[0] + parts[1] * coarse
