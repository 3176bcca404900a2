from collections import Counter

import pytest
import trees
from trees import noise

from fer_tf.datasets import open_dataset
from fer_tf.errors import UserError
from fer_tf.media import FrameFolder, read_frames, timing


def open_files(root, *names):
    for name in names:
        trees.write(root / name)
    return open_dataset(str(root))


def rows(dataset):
    return [(sample.label, sample.split) for sample in dataset.samples]


@pytest.mark.parametrize(("kind", "fps"), [("video", 25), ("photo", None), ("frames", 25)])
def test_every_kind_of_sample(tmp_path, kind, fps):
    dataset = open_dataset(*trees.build_class_folders(tmp_path / "study", noise, kind, splits=True))
    assert Counter(rows(dataset)) == {
        (label, split): count for label in trees.LABELS for split, count in {"train": 3, "test": 1}.items()
    }
    assert (timing(dataset.samples[0].media) or [None])[0] == fps
    assert (dataset.name, dataset.skipped) == ("study", [])


def test_doubled_folders_and_val_as_the_test_set(tmp_path):
    dataset = open_files(tmp_path, "a/a/Train/Train/Sad/1.jpg", "a/a/Train/Train/x/1.jpg", "a/a/valid/x/1.JPG")
    assert rows(dataset) == [("sadness", "train"), ("x", "train"), ("x", "test")]
    assert dataset.notes == ["There is no test split, so val is the test set."]


def test_other_classes_keep_their_names_across_splits(tmp_path):
    names = ["train/Gêné, [1]/1.jpg", "train/Gêné, [1]/2.jpg", "val/ge\u0302ne\u0301, [1]/1.jpg", "test/미소/1.jpg"]
    assert rows(open_files(tmp_path, *names)) == [
        ("미소", "test"),
        ("Gêné, [1]", "train"),
        ("Gêné, [1]", "train"),
        ("Gêné, [1]", "val"),
    ]


def test_only_numbered_images_below_a_class_are_a_clip(tmp_path):
    dataset = open_files(
        tmp_path, "happy/1.png", "happy/2.png", "happy/a/f9.png", "happy/a/f10.png", "happy/b/x.png", "happy/b/y.png"
    )
    clips = [sample.source for sample in dataset.samples if isinstance(sample.media, FrameFolder)]
    assert (clips, len(dataset.samples), dataset.classes) == (["happy/a"], 5, ["happiness"])
    assert "(1 in all)" in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "same_person", "photos"),
    [("IMG_04{:02}.jpg", True, 4), ("{}.jpg", False, 4), ("img_04{:02}.jpg", True, 0)],
)
def test_a_cameras_names_or_unlike_pictures_are_photos(tmp_path, name, same_person, photos):
    for number in range(4):
        trees.write_photo(
            tmp_path / "happy/phone" / name.format(number), noise(number, "a")[0] // (1 if same_person else 1 + number)
        )
    samples = open_dataset(str(tmp_path)).samples
    assert (len(samples), sum(timing(sample.media) is None for sample in samples)) == (photos or 1, photos)


def test_real_people_in_one_booth_are_photos_and_slow_frames_are_a_clip(tmp_path, real_data):
    for number, path in enumerate(sorted(real_data.glob("london/smiling/*.jpg"))[:60]):
        trees.write(tmp_path / f"happy/{number // 6}/{number}.jpg", path.read_bytes())
    for path in sorted(real_data.glob("ravdess/*/*.mp4"))[::40]:
        for number, frame in enumerate(read_frames(path)):
            trees.write_photo(tmp_path / f"sad/{path.stem}/{number}.jpg", frame.rgb())
    assert Counter(sample.label for sample in open_dataset(str(tmp_path)).samples) == {"happiness": 60, "sadness": 30}


def test_strays_are_listed(tmp_path):
    dataset = open_files(tmp_path, "cover.png", "sad/a.psd", "sad/b.mov")
    assert sorted(entry.source for entry in dataset.skipped) == ["cover.png", "sad/a.psd"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ann/happy/1.mp4", "bob/sad/1.mp4"], "class 'ann', although 'happy'"),
        (["wink/train/1.mp4", "yawn/train/1.mp4"], "class 'wink', although 'train'"),
        (["happy/1.mp4", "test/1.mp4"], r"both a split \(test\)"),
        (["1.mp4", "2.mp4"], "Skipped 2, such as 1.mp4: not in a class folder"),
    ],
)
def test_unclear_layouts_are_refused(tmp_path, names, message):
    with pytest.raises(UserError, match=message):
        open_files(tmp_path, *names)


def test_links_are_followed_except_in_circles(tmp_path):
    root = tmp_path / "study"
    for name in ("disk/1.mp4", "elsewhere/1.mp4", "study/sad/1.mp4"):
        trees.write(tmp_path / name)
    links = {"happy": "../disk", "happy/back": root, "sad/up": "../..", "sad/2.mp4": "gone", "sad/3.mp4": "3.mp4"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    dataset = open_dataset(str(root))
    assert [sample.source for sample in dataset.samples] == ["happy/1.mp4", "sad/1.mp4"]
    assert [entry.source for entry in dataset.skipped] == ["sad/2.mp4", "sad/3.mp4"]
