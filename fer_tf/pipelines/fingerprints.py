"""256 bits that a picture keeps when it is saved again, resized or brightened, and a search among many of them.

Models store these, so a change here is a new version of the model format.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.fft import dctn

BYTES, FREQUENCIES = 32, 16
FLAT = 2.0  # A picture that varies by fewer grey levels is like any other blank one.
NEIGHBOURS = 8  # On each side, in each of the sorted orders.
_SHUFFLE = np.arange(8 * BYTES) * 37 % (8 * BYTES)  # Spreads out the low frequencies, which all faces share.
_MIRROR = np.packbits(_SHUFFLE % 2)  # Mirroring turns the sign of the odd horizontal frequencies.


def fingerprint(thumbnails: np.ndarray) -> bytes:
    """The signs of the lowest frequencies in the mean of [N, S, S] thumbnails. A blank has none."""
    mean = thumbnails.mean(0)
    signs = dctn(mean)[:FREQUENCIES, :FREQUENCIES].ravel() > 0
    return np.packbits(signs[_SHUFFLE]).tobytes() if mean.std() > FLAT else b""


def coarseness(sides: np.ndarray) -> np.ndarray:
    """How much compression disturbs the thumbnail of a picture with this shorter side: 1 at 48 pixels."""
    return np.minimum((48 / sides) ** 2, 1.5)


def as_rows(fingerprints: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, BYTES)


def near_pairs(sought: np.ndarray, known: np.ndarray, limits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of indices into `sought` and `known`, of fingerprints within that sought one's limit, mirrored or not.

    Two near ones very likely agree in some run of bits, and so are neighbours when sorted from there. Only
    neighbours are compared, so the work grows as that of sorting. A pair may come more than once.
    """
    if not len(known):
        return
    for start in range(BYTES):
        keys = _keys(known, start)
        order = np.argsort(keys, kind="stable")
        keys, words = keys[order], _words(known[order])
        for view in (sought, sought ^ _MIRROR):
            turn = np.argsort(own_keys := _keys(view, start))  # In order, they read memory in order.
            places, own, allowed = np.searchsorted(keys, own_keys[turn]), _words(view[turn]), limits[turn]
            pairs = []
            for step in range(-NEIGHBOURS, NEIGHBOURS):
                other = (places + step) % len(known)
                near = np.bitwise_count(own ^ words.take(other, 1)).sum(0, np.uint16) <= allowed
                pairs.append((turn[near], order[other[near]]))
            first, second = np.concatenate(pairs, 1)
            yield first, second


def _keys(rows: np.ndarray, start: int) -> np.ndarray:
    return rows.take(range(start, start + 8), 1, mode="wrap").view(">u8")[:, 0].astype(np.uint64)


def _words(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rows.view(np.uint64).T)
