import cv2
import numpy as np
import pytest
import tensorflow as tf
from tiny import face_clip, tiny_config

from fer_tf.media import Frame, read_video
from fer_tf.vision import detect_faces
from fer_tf.vision.alignment import TEMPLATE, crop_faces, fit_poses, smooth_poses
from fer_tf.vision.appearance import appearance_distances
from fer_tf.vision.follower import follower, resample
from fer_tf.vision.tracking import initial_state

SETTINGS = tiny_config().preprocess
BIG = face_clip(0, "neutral")[0]
# The one portrait has to play a second person too: paler, with less contrast, and with a beard.
OTHER = np.uint8(60 + 0.7 * face_clip(1, "neutral")[0])
OTHER[110:122, 60:100] //= 2
SMALL = cv2.resize(face_clip(1, "happiness")[0], (110, 110), interpolation=cv2.INTER_AREA)


def scene(*placed, background=100):
    canvas = np.full((200, 480, 3), background, np.uint8)
    for picture, x in placed:
        canvas[20 : 20 + len(picture), x : x + len(picture)] = picture
    return canvas


def frames(pictures, fps=12):
    return [Frame(index / fps, lambda rgb=rgb: rgb) for index, rgb in enumerate(pictures)]


def sightings(pictures, fps=12):
    timed = ((frame.time_s, frame.rgb()) for frame in frames(pictures, fps))
    return [seen for _, seen in follower(SETTINGS, False).follow(timed)]


def ids(pictures, fps=12):
    return [sorted(seen.ids.tolist()) for seen in sightings(pictures, fps)]


def states(pictures):
    state = initial_state()
    for index, rgb in enumerate(pictures):
        state, _ = follower(SETTINGS, False).local_step(state, rgb, index / 30)
        yield state


def test_two_people_keep_their_ids_while_one_is_hidden():
    both = [scene((BIG, 10 + 3 * n), (SMALL, 330 - 3 * n)) for n in range(4)]
    assert ids([*both, *[scene((BIG, 22))] * 3, *both[::-1]]) == [[0, 1]] * 4 + [[0]] * 3 + [[0, 1]] * 4


def test_a_cut_to_someone_else_before_the_same_wall_starts_a_new_track():
    assert ids([scene((BIG, 10))] * 2 + [scene((OTHER, 10))] * 2) == [[0], [0], [1], [1]]


def test_no_track_holds_two_people_who_swap_places():
    before, after = sightings([scene((BIG, 10), (OTHER, 300)), scene((OTHER, 10), (BIG, 300))])
    assert (sorted(before.ids), sorted(after.ids)) == ([0, 1], [2, 3])
    same = np.argmin(appearance_distances(before.appearances, after.appearances), 1)
    assert (abs(before.boxes[:, 0] - after.boxes[same, 0]) > 200).all()


@pytest.mark.parametrize(
    "after",
    [
        scene((BIG, 10), background=230),
        np.uint8(scene((BIG, 10)) * 0.3),
        np.uint8(scene((BIG, 10)) * [1, 0.85, 0.65]),
        cv2.resize(scene((BIG, 10)), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
        np.pad(scene((BIG, 250)), [(200, 0), (0, 0), (0, 0)]),
    ],
    ids=["slide", "dimmer", "lamp", "size", "shape"],
)
def test_a_track_outlasts_other_changes(after):
    assert ids([scene((BIG, 10))] * 2 + [after] * 4) == [[0]] * 6


@pytest.mark.parametrize(("turn", "light"), [(1, 1), (2, 1), (3, 0.15), (0, 0.15)])
def test_a_turned_or_dim_video_is_followed_and_comes_out_upright(turn, light):
    clip = face_clip(0, "happiness")
    for plain, seen in zip(
        sightings(clip), sightings(np.uint8(np.rot90(rgb, turn) * light) for rgb in clip), strict=True
    ):
        assert seen.ids.tolist() == [0]
        assert np.corrcoef(plain.faces.ravel(), seen.faces.ravel())[0, 1] > 0.8
        assert abs((seen.angles[0, 1] - plain.angles[0, 1] + 90 * turn + 180) % 360 - 180) < 8


def test_a_still_face_is_measured_less_often_and_a_moving_one_in_every_frame():
    def measured(pictures):
        return len({state.measured_at.item() for state in states(pictures)})

    assert measured([scene((BIG, 10))] * 15) == 3
    assert measured([scene((BIG, 10 + 6 * n)) for n in range(15)]) == 15


def test_a_video_without_faces_is_searched_a_few_times_a_second():
    def searched(pictures):
        return len({state.schedule.searched_at.item() for state in states(pictures)})

    assert searched([scene()] * 30) == 1
    assert 4 <= searched([scene((np.zeros((50, 50, 3)), 10 * n)) for n in range(30)]) <= 8


def test_cropped_input_has_no_angles():
    ((_, seen),) = follower(SETTINGS, True).follow([(0, BIG)])
    assert seen.angles.shape == (1, 2) and np.isnan(seen.angles).all() and seen.appearances.any()


def test_real_actors_keep_one_track_each(real_data):
    clips = [next(real_data.glob(f"ravdess/**/0?-01-05-02-01-01-{actor:02}.mp4")) for actor in (2, 4, 6)]
    found = ids([frame.rgb() for clip in clips for frame in list(read_video(clip))[:8]], fps=3)
    assert found == [[0]] * 8 + [[1]] * 8 + [[2]] * 8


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
