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
