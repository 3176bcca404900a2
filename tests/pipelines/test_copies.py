import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy.ndimage import gaussian_filter

from fer_tf.media import Frame
from fer_tf.media.thumbnails import Thumbnails, thumbnail
from fer_tf.pipelines import lookalikes
from fer_tf.pipelines.copies import joined, picture_groups
from fer_tf.pipelines.fingerprints import BYTES, as_rows, coarseness, fingerprint, near_pairs
from fer_tf.vision.appearance import APPEARANCE_SHAPE


def scene(seed):
    blotches = gaussian_filter(np.random.default_rng(seed).normal(size=(120, 160, 3)), (4, 4, 0))
    return Image.fromarray(np.uint8(np.clip(110 + 40 * blotches / blotches.std(), 0, 255)))


def resaved(picture, factor=0.6):
    picture.resize([round(factor * side) for side in picture.size]).save(file := io.BytesIO(), "jpeg", quality=60)
    return Image.open(file)


def groups_of(pictures):
    thumbnails = [thumbnail(np.asarray(picture))[None] for picture in pictures]
    sides = np.array([min(picture.size) for picture in pictures])
    return picture_groups(thumbnails, as_rows(list(map(fingerprint, thumbnails))), coarseness(sides))


def same_partition(first, second):
    return np.array_equal(np.equal.outer(first, first), np.equal.outer(second, second))


def test_every_kind_of_copy_joins_its_original_and_nothing_else():
    changes = [
        resaved,
        ImageOps.mirror,
        lambda picture: ImageEnhance.Brightness(picture).enhance(0.7),
        Image.Image.copy,
    ]
    pictures = [change(scene(seed)) for seed in range(40) for change in changes]
    assert same_partition(groups_of(pictures), np.arange(len(pictures)) // len(changes))


def test_a_small_change_before_a_fixed_camera_is_no_copy():
    before, after = scene(0), scene(0)
    after.paste("black", (76, 60, 84, 65))
    prints = as_rows([fingerprint(thumbnail(np.asarray(each))[None]) for each in (before, after)])
    assert np.bitwise_count(prints[0] ^ prints[1]).sum() < 20 and len(set(groups_of([before, after]))) == 2


def test_clips_are_copies_at_any_frame_rate_but_not_for_their_first_frames_alone():
    def watched(fps, towards):
        def frame(time_s):
            return Frame(time_s, lambda: np.asarray(Image.blend(scene(0), scene(towards), max(time_s - 1, 0))))

        list((small := Thumbnails()).watch(frame(number / fps) for number in range(round(1.8 * fps))))
        return np.array(small.pictures)

    clips = [watched(30, 1), watched(25, 1), watched(30, 2)]
    assert same_partition(picture_groups(clips, as_rows(list(map(fingerprint, clips))), np.zeros(3)), [0, 0, 1])


def test_more_copies_than_neighbours_are_one_group_and_a_blank_has_no_fingerprint():
    assert len(set(groups_of([resaved(scene(0), 0.5 + n / 100) for n in range(60)] + [scene(0)] * 40))) == 1
    assert fingerprint(np.full((1, 32, 32), 90, np.uint8)) == b""


def test_the_search_finds_near_fingerprints_among_many_and_no_others():
    rng = np.random.default_rng(0)
    known = rng.integers(0, 256, (20_000, BYTES), np.uint8)
    sought = known[:500] ^ np.packbits(rng.permuted(np.tile(np.arange(8 * BYTES) < 16, (500, 1)), axis=1), axis=1)
    pairs = {pair for batch in near_pairs(sought, known, np.full(500, 16)) for pair in zip(*batch, strict=True)}
    assert pairs == {(n, n) for n in range(500)}
    assert not any(len(first) for first, _ in near_pairs(sought, known, np.full(500, 15)))


def test_joined_groups_follow_chains():
    assert same_partition(joined(np.array([0, 0, 1, 1, 2]), np.array([5, 3, 3, 0, 1])), [0, 0, 0, 0, 1])


@pytest.mark.parametrize("block", [2048, 128])
def test_lookalikes_are_joined_across_blocks(block, monkeypatch):
    monkeypatch.setattr(lookalikes, "BLOCK", block)
    rng, people = np.random.default_rng(0), np.arange(600) % 30
    looks = rng.normal(100, 6, (30, *APPEARANCE_SHAPE))[people] + rng.normal(0, 2, (600, *APPEARANCE_SHAPE))
    looks[:, -264:] = rng.normal(128, 25, (600, 264))  # The edges tell nothing.
    assert same_partition(lookalikes.lookalike_groups(np.uint8(looks)), people)
