"""What the guard against leaks finds, what it costs honest data, and how its time grows.

DATA holds fer2013/, ravdess/, london/ and fairface/.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

import fer_tf
from fer_tf.datasets import Sample, open_dataset
from fer_tf.media import read_frames, read_image, to_rgb, write_video
from fer_tf.media.thumbnails import SIDE, Thumbnails

Rows = Iterator[Sequence[str]]
Picture = Image.Image


def jpeg(picture: Picture, factor: float, quality: int) -> Picture:
    picture.resize([round(factor * side) for side in picture.size]).save(file := io.BytesIO(), "jpeg", quality=quality)
    return Image.open(file)


CHANGES: dict[str, Callable[[Picture], Picture]] = {
    "JPEG 75": lambda picture: jpeg(picture, 1, 75),
    "twice the size": lambda picture: jpeg(picture, 2, 85),
    "3/4 of the size, JPEG 60": lambda picture: jpeg(picture, 0.75, 60),
    "half the size, JPEG 50": lambda picture: jpeg(picture, 0.5, 50),
    "mirrored": ImageOps.mirror,
    "darkened": lambda picture: ImageEnhance.Brightness(picture).enhance(0.6),
    "5% cut off each edge": lambda picture: ImageOps.crop(picture, min(picture.size) // 20),
}


def main() -> None:
    parts = {part.__name__: part for part in (random_labels, copies, honest_sets, people, growth)}
    parser = argparse.ArgumentParser("python -m benchmarks.leaks", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    fer_tf.tune_process()
    for name in args.only:
        header, *rows = parts[name](args.data.resolve())
        print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n", flush=True)


def random_labels(data: Path) -> Rows:
    """150 FER+ test pictures, each also saved again and resized, in three classes drawn by lot."""
    from fer_tf import experiment
    from fer_tf.reporting.comparison import in_points

    yield "guard", "test files", "accuracy, %", "the commonest class, %"
    with tempfile.TemporaryDirectory() as folder:
        for number, label in enumerate(np.random.default_rng(0).permutation(list("abc") * 50)):
            picture = Image.fromarray(_ferplus(data, "test")[number])
            (home := Path(folder, "data", label)).mkdir(parents=True, exist_ok=True)
            for name, each in {"": picture, " again": jpeg(picture, 1, 75), " larger": jpeg(picture, 1.3, 85)}.items():
                each.save(home / f"{number}{name}.png")
        for guard in (True, False):
            plan = experiment.plan(Path(folder, "data"), guard=guard)
            found = experiment.train(plan, Path(folder, str(guard)), exports=None).metrics
            majority = f"{100 * found['majority']['accuracy']:.1f}"
            yield "on" if guard else "off", str(found["n"]), in_points(found, "accuracy"), majority


def copies(data: Path) -> Rows:
    """The share that is found in one set with the originals, and by a model from its fingerprints alone."""
    yield "originals", "copy", "found in a set, %", "known to a model, %"
    photos = {"FER+, 48 px": _ferplus(data, "test")[:500], "London, 540 px": _photos(data, "london")[::2]}
    for name, pictures in photos.items():
        originals = list(map(_watched, pictures))
        for how, change in CHANGES.items():
            changed = [_watched(to_rgb(change(Image.fromarray(picture)))) for picture in pictures]
            yield name, how, *_found(originals, changed)
    with tempfile.TemporaryDirectory() as folder:
        clips, changed = [*sorted(data.glob("ravdess/*/*.mp4"))[::40]], []
        for clip in clips:
            frames = (np.asarray(Image.fromarray(frame.rgb()).resize((128, 128))) for frame in read_frames(clip))
            write_video(path := Path(folder, "copy.mp4"), frames, 3)
            changed.append(_watched(path))
        yield "RAVDESS clips, 224 px", "128 px, H.264 again", *_found(list(map(_watched, clips)), changed)


def honest_sets(data: Path) -> Rows:
    """What training loses. RAVDESS and London are split so that each person is on both sides, the hardest case."""
    yield "data", "split", "training samples", "lost as exact copies", "as near-copies", "in all, %"
    clips, faces = sorted(data.glob("ravdess/*/*.mp4")), _photos(data, "fairface")
    sets = {
        ("RAVDESS", "by repetition"): (clips[::2], clips[1::2]),
        ("London", "neutral, smiling"): (_photos(data, "london/neutral"), _photos(data, "london/smiling")),
        ("FairFace", "in halves"): (faces[::2], faces[1::2]),
        ("FER+, which has copies", "official"): (_ferplus(data, "train"), _ferplus(data, "test")),
    }
    for names, sides in sets.items():
        train, test = ([each for each in map(_watched, side) if _fingerprint(each)] for side in sides)
        groups, held_out = _groups([*train, *test]), {np.array(each.pictures).tobytes() for each in test}
        lost = int(np.isin(groups[: len(train)], groups[len(train) :]).sum())
        exact = sum(np.array(each.pictures).tobytes() in held_out for each in train)
        yield *names, f"{len(train):,}", str(exact), str(lost - exact), f"{100 * lost / len(train):.2f}"


def people(data: Path) -> Rows:
    """With the subject ids hidden."""
    from fer_tf.inference.storage import Stored
    from fer_tf.pipelines.cache import read_looks
    from fer_tf.pipelines.items import look_up, usable
    from fer_tf.pipelines.lookalikes import lookalike_groups
    from fer_tf.pipelines.prepare import fill

    def photo(picture: np.ndarray, subject: str | None, mode: str = "RGB") -> Sample:
        return Sample("", np.asarray(Image.fromarray(picture).convert(mode)), "", subject)

    yield "data", "people", "groups", "the largest, %", "pairs of one person kept together, %"
    clips, london = open_dataset("ravdess", data / "ravdess").samples, sorted(data.glob("london/*/*.jpg"))
    frames = [([*read_frames(clip.media)][5].rgb(), clip.subject) for clip in clips[::6]]
    sets = {
        "RAVDESS, 1,200 clips": clips,
        "RAVDESS, a frame of each sixth clip": [photo(*each) for each in frames],
        "the same in grey": [photo(*each, "L") for each in frames],
        "London, two photos a person": [Sample("", path, "", path.stem) for path in london],
        "the same, in grey": [photo(read_image(path), path.stem, "L") for path in london],
    }
    settings = Stored.load("default").record.config.preprocess
    for name, samples in sets.items():
        fill(items := look_up(samples, settings), settings)
        subjects = np.array([item.sample.subject for item in usable(items)])
        groups = lookalike_groups(np.array([look.appearance for look in read_looks([i.path for i in usable(items)])]))
        together = np.equal.outer(groups, groups)[np.triu(np.equal.outer(subjects, subjects), 1)].mean()
        largest = np.bincount(groups).max() / len(groups)
        yield name, str(len(set(subjects))), str(len(set(groups))), f"{100 * largest:.0f}", f"{100 * together:.0f}"


def growth(data: Path) -> Rows:
    """Synthetic thumbnails and appearances: each tenth sample is a copy, and each person has twenty samples."""
    from fer_tf.pipelines.copies import picture_groups
    from fer_tf.pipelines.fingerprints import as_rows, fingerprint
    from fer_tf.pipelines.lookalikes import lookalike_groups
    from fer_tf.vision.appearance import APPEARANCE_SHAPE, COLOURS

    yield "samples", "copies, CPU s", "found, %", "people, CPU s", "pairs kept together, %"
    for count in (30_000, 300_000):
        rng = np.random.default_rng(0)
        thumbnails = rng.integers(0, 240, (count, 1, SIDE, SIDE), np.uint8)
        thumbnails[1::10] = thumbnails[::10] + rng.integers(0, 12, thumbnails[::10].shape, np.uint8)
        prints, start = as_rows(list(map(fingerprint, thumbnails))), time.process_time()
        groups = picture_groups(thumbnails, prints, np.zeros(count))
        for_copies = time.process_time() - start
        looks = rng.integers(0, 6, (count // 20, 20, *APPEARANCE_SHAPE), np.uint8)
        looks += rng.integers(0, 16, (count // 20, 1, *APPEARANCE_SHAPE), np.uint8)
        looks[..., COLOURS:] = rng.integers(90, 166, looks[..., COLOURS:].shape, np.uint8)
        start = time.process_time()
        persons = lookalike_groups(looks.reshape(count, -1))
        for_people, found = time.process_time() - start, np.mean(groups[::10] == groups[1::10])
        together = np.mean(persons[::20] == persons[1::20])
        yield f"{count:,}", f"{for_copies:.0f}", f"{100 * found:.1f}", f"{for_people:.0f}", f"{100 * together:.0f}"


@cache
def _ferplus(data: Path, split: str) -> list[np.ndarray]:
    return [sample.media for sample in open_dataset("ferplus", data / "fer2013").samples if sample.split == split]


def _photos(data: Path, folder: str) -> list[np.ndarray]:
    return list(map(read_image, sorted((data / folder).rglob("*.jpg"))))


def _watched(media: Path | np.ndarray) -> Thumbnails:
    small = Thumbnails()
    list(small.watch(read_frames(media)))
    return small


def _fingerprint(small: Thumbnails) -> bytes:
    from fer_tf.pipelines.fingerprints import fingerprint

    return fingerprint(np.array(small.pictures))


def _groups(watched: Sequence[Thumbnails]) -> np.ndarray:
    from fer_tf.pipelines.copies import picture_groups
    from fer_tf.pipelines.fingerprints import as_rows, coarseness

    coarse = coarseness(np.array([each.side for each in watched]))
    return picture_groups([np.array(each.pictures) for each in watched], as_rows([*map(_fingerprint, watched)]), coarse)


def _found(originals: Sequence[Thumbnails], changed: Sequence[Thumbnails]) -> list[str]:
    from fer_tf.pipelines.cache import Outcome
    from fer_tf.pipelines.copies import known_among
    from fer_tf.pipelines.fingerprints import as_rows
    from fer_tf.pipelines.items import Prepared

    in_a_set = np.equal(*np.split(_groups([*originals, *changed]), 2)).mean()
    items = [Prepared(None, "", "", Outcome("ok", 1, "", _fingerprint(each), each.side)) for each in changed]
    known = known_among(items, as_rows([*map(_fingerprint, originals)]))
    return [f"{100 * share:.0f}" for share in (in_a_set, len(known) / len(items))]


if __name__ == "__main__":
    main()
