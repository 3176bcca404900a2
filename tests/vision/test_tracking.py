import cv2
import numpy as np
import pytest
import tensorflow as tf
from tiny import face_clip, tiny_config

from fer_tf.media import Frame
from fer_tf.vision import detect_faces
from fer_tf.vision.alignment import TEMPLATE, crop_faces, fit_poses, smooth_poses
from fer_tf.vision.follower import follower, resample

SETTINGS = tiny_config().preprocess
BIG = face_clip(0, "neutral")[0]
SMALL = cv2.resize(face_clip(1, "happiness")[0], (110, 110), interpolation=cv2.INTER_AREA)


def scene(*placed, background=100):
    canvas = np.full((200, 480, 3), background, np.uint8)
    for picture, x in placed:
        canvas[20 : 20 + len(picture), x : x + len(picture)] = picture
    return canvas


def frames(pictures, fps=12):
    return [Frame(index / fps, lambda rgb=rgb: rgb) for index, rgb in enumerate(pictures)]


def ids(pictures):
    timed = ((frame.time_s, frame.rgb()) for frame in frames(pictures))
    return [sorted(seen.ids.tolist()) for _, seen in follower(SETTINGS, False).follow(timed)]


def test_two_people_keep_their_ids_while_one_is_hidden():
    both = [scene((BIG, 10 + 3 * n), (SMALL, 330 - 3 * n)) for n in range(4)]
    assert ids([*both, *[scene((BIG, 22))] * 3, *both[::-1]]) == [[0, 1]] * 4 + [[0]] * 3 + [[0, 1]] * 4


def test_a_cut_starts_new_tracks():
    assert ids([scene((BIG, 10))] * 2 + [scene((BIG, 10), background=200)] * 2) == [[0], [0], [1], [1]]


def test_someone_who_walks_in_is_found_within_a_second():
    assert ids([scene((BIG, 10))] * 2 + [scene((BIG, 10), (SMALL, 330))] * 13)[-1] == [0, 1]


def test_the_main_face_is_the_one_that_fills_most_of_the_clip():
    pictures = [scene((BIG, 10), (SMALL, 330))] * 2 + [scene((SMALL, 330))] * 10
    main = follower(SETTINGS, False).whole_clip(frames(pictures)).main_track()
    assert len(main.ids) == 12
    assert (main.boxes.numpy()[:, 0] > 330).all()


def test_alignment_undoes_a_turn_and_a_zoom():
    turned = cv2.warpAffine(BIG, cv2.getRotationMatrix2D((80, 80), 15, 1.2), (160, 160))
    crops = [crop_faces(rgb, fit_poses(detect_faces(rgb).landmarks), SETTINGS).numpy().ravel() for rgb in (BIG, turned)]
    assert np.corrcoef(*crops)[0, 1] > 0.85


def test_landmarks_land_on_the_template():
    rng = np.random.default_rng(0)
    for side in (40, 150, 400):
        angle, centre = rng.uniform(-0.5, 0.5), rng.uniform(280, 320, 2)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        points = side * TEMPLATE @ turn + centre
        y, x = np.mgrid[:600, :600] + 0.5
        spot = 255 * np.exp(-((x - points[0, 0]) ** 2 + (y - points[0, 1]) ** 2) / (0.06 * side) ** 2)
        poses = fit_poses(tf.constant(points[None], tf.float32))
        crop = crop_faces(np.dstack([spot] * 3).astype(np.uint8), poses, SETTINGS).numpy()[0, ..., 0]
        found = [np.average(axis + 0.5, weights=crop) for axis in np.mgrid[:48, :48][::-1]]
        np.testing.assert_allclose(found, 48 * (TEMPLATE[0] + 0.5), atol=0.1)


def test_smoothing_damps_jitter_and_follows_a_move():
    before = tf.constant([[100.0, 0, 50, 50]] * 2)
    jitter, move = (
        smooth_poses(before, tf.add(before, [[0, 0, 1, 0], [0, 0, 30, 0]]), tf.constant(0.04)).numpy()[:, 2] - 50
    )
    assert jitter < 0.1 and move > 29


def test_resampling_goes_by_time_and_never_repeats():
    def kept(times, fps):
        return [frame.time_s for frame in resample([Frame(time, None) for time in times], fps)]

    assert kept(np.arange(30) / 30, 10) == list(np.arange(0, 30, 3) / 30)
    assert len(kept(np.arange(3000) * 1001 / 30000, 25)) == 2502
    assert kept([0, 0.333, 0.667], 25) == [0, 0.333, 0.667]
    assert len(kept(np.round(np.arange(300) / 29.97, 3), 29.97)) == 300


def test_a_face_in_one_frame_of_a_clip_is_nobody():
    assert not len(follower(SETTINGS, False).whole_clip(frames([scene(), scene((BIG, 10)), scene()])).ids)


@pytest.mark.parametrize("kind", [np.float32, np.uint16])
def test_frames_of_another_type_are_refused_and_not_cast(kind):
    with pytest.raises(ValueError, match="Expected a uint8 image"):
        follower(SETTINGS, False).whole_clip(frames([scene().astype(kind)]))
