import math

import pytest

from fer_tf.analysis.settings import Settings, seconds
from fer_tf.errors import UserError


def test_times_and_references_as_people_write_them(tmp_path):
    assert list(map(seconds, ["90", "1.5", "1:30", "1:00:00.5"])) == [90, 1.5, 90, 3600.5]
    given = [None, "own", "0:05-1:00", (2, 3), str(tmp_path)]
    assert [Settings.of(None, 0, math.inf, each).reference for each in given] == [
        None,
        "own",
        (5, 60),
        (2, 3),
        tmp_path,
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 0, 1, None), "rate"),
        ((math.nan, 0, 1, None), "rate"),
        ((5, 2, 2, None), "to analyze"),
        ((5, -1, 2, None), "to analyze"),
        ((5, 0, 1, "9-3"), "as the reference"),
        ((5, 0, 1, "Own"), "does not exist"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(UserError, match=cause):
        Settings.of(*arguments)


@pytest.mark.parametrize("text", ["", "1m30", "-5", "1:2:3:4", "nan"])
def test_a_wrong_time_is_refused(text):
    with pytest.raises(UserError, match="H:MM:SS"):
        seconds(text)
