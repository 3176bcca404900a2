import pytest

from fer_tf.errors import DamagedFile, UserError
from fer_tf.formats import Format

THIRD = Format(lambda old: {"metres": old["feet"] * 0.3}, lambda old: {"cm": old["metres"] * 100})


@pytest.mark.parametrize("stored", [{"format": 1, "feet": 10}, {"format": 2, "metres": 3}, THIRD.stamped({"cm": 300})])
def test_each_version_opens_through_the_migrations_after_it(stored):
    assert THIRD.opened(stored, "a file") == {"cm": 300}


def test_a_newer_version_is_refused_and_not_taken_for_damage():
    with pytest.raises(UserError, match=r"newer.*is 4.*up to 3") as refusal:
        THIRD.opened({"format": 4}, "a file")
    assert not isinstance(refusal.value, DamagedFile)


@pytest.mark.parametrize("version", [None, 0, -1, "one", 1.5, True])
def test_what_is_no_version_is_damage(version):
    with pytest.raises(DamagedFile):
        THIRD.opened({"format": version}, "a file")
