import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tiny import python

from fer_tf.datasets.demo import portrait
from fer_tf.media import read_image
from fer_tf.vision import detect_faces

PACKAGE = """
import json, sys, mtcnn, numpy, PIL.Image
detect = mtcnn.MTCNN().detect_faces
print(json.dumps([detect(numpy.array(PIL.Image.open(path).convert("RGB"))) for path in sys.argv[1:]], default=float))
"""


def iou(a, b):
    a, b = np.array(a, float), np.array(b, float)
    common = np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return common / (a[2:].prod() + b[2:].prod() - common)


def assert_same_faces(ours, theirs):
    assert len(ours.boxes) == len(theirs)
    for face in theirs:
        match = np.argmax([iou(face["box"], box) for box in ours.boxes])
        points = [face["keypoints"][name] for name in ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")]
        assert iou(face["box"], ours.boxes[match]) > 0.8
        assert np.linalg.norm(ours.landmarks[match] - points, axis=1).mean() < 0.05 * face["box"][3]


def test_faces_match_those_of_the_mtcnn_package(tmp_path):
    Image.fromarray(portrait()).save(tmp_path / "portrait.png")
    paths = [tmp_path / "portrait.png"]
    if os.environ.get("FER_TF_DATA"):
        paths += Path(os.environ["FER_TF_DATA"], "photos").iterdir()
    # In a process of its own, because the package's eager calls crawl under oneDNN.
    expected = json.loads(python("-c", PACKAGE, *paths, TF_ENABLE_ONEDNN_OPTS="0").stdout)
    assert len(expected[0]) == 1
    for path, theirs in zip(paths, expected, strict=True):
        assert_same_faces(detect_faces(read_image(path)), theirs)


@pytest.mark.parametrize("shape", [(1, 1), (11, 500), (500, 3), (64, 64)])
def test_an_image_without_room_or_faces_gives_an_empty_result(shape):
    found = detect_faces(np.zeros((*shape, 3), np.uint8))
    assert (found.boxes.shape, found.scores.shape, found.landmarks.shape) == ((0, 4), (0,), (0, 5, 2))


def test_a_face_cut_by_the_edge_has_a_box_inside_the_image():
    cut = portrait()[125:315, 195:400]
    ((x, y, width, height),) = detect_faces(cut).boxes
    assert min(x, y) >= 0 and x + width <= cut.shape[1] and y + height <= cut.shape[0]
    assert height > 150


def test_a_wrong_array_is_named():
    with pytest.raises(ValueError, match=r"float64 \[4, 4, 3\]"):
        detect_faces(np.zeros((4, 4, 3)))


def test_tensors_serve_as_arrays_do():
    np.testing.assert_equal(detect_faces(tf.constant(portrait()), tf.constant(40.0)), detect_faces(portrait(), 40))


HEAD = portrait()[60:400:2, 110:420:2]


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_turned_face_is_found_where_it_lies(turn):
    plain, found = detect_faces(HEAD), detect_faces(np.rot90(HEAD, turn))
    points, (height, width, _) = plain.landmarks, HEAD.shape
    for _ in range(turn):
        points, height, width = np.stack([points[..., 1], width - points[..., 0]], -1), width, height
    np.testing.assert_allclose(found.landmarks, points, atol=2)
    ((x, y, width, height),) = found.boxes
    assert ((points > [x, y]) & (points < [x + width, y + height])).all()


@pytest.mark.parametrize("wall", [0, 255], ids=["dim", "backlit"])
def test_a_face_in_the_dark_is_found_in_its_place(wall):
    plain, dark = (np.pad(rgb, [(40, 40), (40, 40), (0, 0)], constant_values=wall) for rgb in (HEAD, HEAD // 14))
    np.testing.assert_allclose(detect_faces(dark).landmarks, detect_faces(plain).landmarks, atol=4)


def test_a_face_in_shadow_is_found_beside_a_lit_one():
    assert len(detect_faces(np.hstack([HEAD, HEAD // 7])).boxes) == 2


def test_a_face_that_overflows_the_picture_is_found():
    whole = detect_faces(portrait()).landmarks
    np.testing.assert_allclose(detect_faces(portrait()[170:300, 200:330]).landmarks, whole - [200, 170], atol=15)


def test_real_pictures_without_a_face_give_none_at_any_turn(real_data):
    for path in real_data.glob("photos/noface_*"):
        for turn in range(4):
            assert not any(len(detect_faces(np.rot90(read_image(path), turn) // dim).boxes) for dim in (1, 7))
