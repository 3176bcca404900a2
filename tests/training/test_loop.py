import keras
import numpy as np
import pytest
import tensorflow as tf

from fer_tf.errors import UserError
from fer_tf.pipelines.batches import Batches
from fer_tf.training.loop import Learner, Objective, fit
from fer_tf.training.strategy import get_strategy


def train(folder, validate=lambda model: {}, keep_best=None, rate=0.1):
    keras.utils.set_random_seed(0)
    with get_strategy().scope():
        model, optimizer = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]), keras.optimizers.Adam(rate)

    def from_epoch(first):
        return tf.data.Dataset.range(3 * first, 99).map(lambda n: tf.random.stateless_normal([4, 2], [n, n]))

    objective = Objective(lambda x: {"loss": (model(x)[:, 0] - x[:, 0]) ** 2}, {"loss": Learner(model, optimizer)})
    history = fit(objective, Batches(from_epoch, 3), 4, folder, lambda: validate(model), keep_best)
    return history, model.get_weights()


def interrupted_in_epoch_three(folder):
    calls = iter(range(2))

    def validate(model):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return {}

    with pytest.raises(KeyboardInterrupt):
        train(folder, validate)


def test_a_resumed_stage_ends_as_an_unbroken_one(tmp_path):
    interrupted_in_epoch_three(tmp_path / "broken")
    epochs = []
    np.testing.assert_equal(train(tmp_path / "broken", lambda _: epochs.append(1) or {}), train(tmp_path / "whole"))
    assert len(epochs) == 2


def test_a_damaged_checkpoint_starts_the_stage_again(tmp_path):
    interrupted_in_epoch_three(tmp_path / "broken")
    checkpoint = tmp_path / "broken" / "checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-40])
    np.testing.assert_equal(train(tmp_path / "broken"), train(tmp_path / "whole"))


def test_the_best_epoch_is_kept_and_every_epoch_is_logged(tmp_path):
    scores, seen = iter([0.1, 0.9, 0.5, 0.2]), []
    _, weights = train(tmp_path, lambda model: seen.append(model.get_weights()) or {"score": next(scores)}, "score")
    np.testing.assert_equal(weights, seen[1])
    records = tf.data.TFRecordDataset(list(map(str, tmp_path.glob("events.*")))).as_numpy_iterator()
    events = map(tf.compat.v1.Event.FromString, records)
    assert sorted(event.step for event in events for value in event.summary.value if value.tag == "loss") == [
        1,
        2,
        3,
        4,
    ]


def test_a_loss_that_overflows_stops_the_run_before_a_checkpoint(tmp_path):
    with pytest.raises(UserError, match="NaN"):
        train(tmp_path, rate=1e30)
    assert not (tmp_path / "checkpoint.npz").exists()
