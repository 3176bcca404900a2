import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fer_tf.datasets import Dataset, Sample
from fer_tf.media import Segment
from fer_tf.pipelines.items import Prepared
from fer_tf.training.references import KINDS, MIXTURE, offers_for, pick_references, share_with_references
from fer_tf.training.split import Neutrals


def item(name, label, subject, media=None, content=""):
    digest = hashlib.sha256(name.encode()).hexdigest()[:24]
    return Prepared(Sample(name, media or Path(name), label, subject), digest, "", None, content)


def study(seed):
    """Files, some of them copies, and segments. A name starts with that of its recording."""
    rng, items = np.random.default_rng(seed), []
    for number in range(150):
        subject, take = rng.choice(["a", "b", "c", None]), rng.integers(30)
        recording = f"{subject}{take}"
        how = {"media": Segment(Path(recording), number, number + 1, 25)} if take < 5 else {"content": recording}
        items.append(item(f"{recording} {number}", rng.choice(["neutral", "anger", "fear"]), subject, **how))
    return items


@pytest.mark.parametrize("kind", MIXTURE)
@pytest.mark.parametrize("seed", range(3))
def test_a_reference_is_the_same_person_and_never_the_same_recording(seed, kind):
    for own, offers in zip(items := study(seed), offers_for(items, Neutrals(), kind), strict=True):
        assert bool(offers) == (own.sample.subject is not None)
        for other in (other.sample for offer in offers for other in offer.items):
            assert other.subject == own.sample.subject and other.source.split()[0] != own.sample.source.split()[0]
            assert other.label == "neutral" or not kind.neutral


@pytest.mark.parametrize("kind", KINDS)
def test_neither_the_labels_of_expressions_nor_the_order_move_a_pick(kind):
    def picked(items):
        picks = zip(items, pick_references(items, Neutrals(), KINDS[kind]), strict=True)
        return {own.digest: offer and [other.digest for other in offer.items] for own, offer in picks}

    items, names = study(0), {"anger": "fear", "fear": "neutral" if kind == "others" else "joy"}
    relabelled = [replace(e, sample=replace(e.sample, label=names.get(e.sample.label, "neutral"))) for e in items]
    assert picked(relabelled[::-1]) == picked(items)


def test_where_clips_start_neutral_another_clips_first_frame_serves():
    first, second = item("1", "anger", "a"), item("2", "fear", "a")
    assert pick_references([first, second], Neutrals(first_frames=True), KINDS["neutral"]) == [
        ((second,), 0),
        ((first,), 0),
    ]


def test_one_recording_a_subject_or_many_settings_give_none():
    segments = [item(str(n), "anger", "a", Segment(Path("a"), n, n + 1, 25)).sample for n in range(3)]
    more = Dataset("", "", [*segments, item("b", "fear", "a").sample])
    assert [
        share_with_references(each) for each in (Dataset("", "", segments), more, replace(more, one_setting=False))
    ] == [0, 1, 0]


def test_a_video_and_its_own_segment_are_one_recording():
    part = item("part", "fear", "a", Segment(Path("whole"), 1, 2, 25))
    assert pick_references([item("whole", "anger", "a"), part], Neutrals(), KINDS["others"]) == [None, None]
