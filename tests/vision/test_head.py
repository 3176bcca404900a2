import cv2
import numpy as np
import pytest

from fer_tf.datasets.demo import portrait
from fer_tf.vision import detect_faces
from fer_tf.vision.head import head_angles

# A usual head in millimetres: to the picture's right, down, and towards the camera.
HEAD = np.array([[-32, 0, 0], [32, 0, 0], [0, 38, 34], [-25, 68, 4], [25, 68, 4]])


def angles_of(rgb):
    return head_angles(detect_faces(rgb).landmarks).numpy()[0]


@pytest.mark.parametrize(("yaw", "roll"), [(0, 0), (20, 0), (-45, 15), (60, -100), (-10, 175)])
def test_the_angles_of_a_projected_head(yaw, roll):
    x = HEAD[:, 0] * np.cos(np.radians(yaw)) + HEAD[:, 2] * np.sin(np.radians(yaw))
    points = (x + 1j * HEAD[:, 1]) * 3 * np.exp(1j * np.radians(roll)) + 400 + 300j
    np.testing.assert_allclose(head_angles(np.float32(np.dstack([points.real, points.imag]))), [[yaw, roll]], atol=3)


@pytest.mark.parametrize("clockwise", [-20, 15, 90])
def test_roll_follows_a_turned_photo(clockwise):
    turned = cv2.warpAffine(portrait(), cv2.getRotationMatrix2D((265, 215), -clockwise, 1), (512, 512))
    assert angles_of(turned)[1] - angles_of(portrait())[1] == pytest.approx(clockwise, abs=6)


@pytest.mark.parametrize("side", [-1, 1])
def test_yaw_follows_a_face_whose_middle_moves_aside(side):
    y, x = np.float32(np.mgrid[:512, :512])
    depth = np.exp(-(((x - 265) / 45) ** 2) - ((y - 235) / 45) ** 2)
    turned = cv2.remap(portrait(), x - side * 20 * depth, y, cv2.INTER_LINEAR)
    assert 8 < side * (angles_of(turned)[0] - angles_of(portrait())[0]) < 35
