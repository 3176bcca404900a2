from dataclasses import asdict
from pathlib import Path

import pytest
import tomli_w

from fer_tf import experiment
from fer_tf.config import parse_assignment, read_toml, to_toml
from fer_tf.errors import UserError
from fer_tf.experiment.plan import requested
from fer_tf.methods import METHODS
from fer_tf.methods.resolving import config_from, resolve


@pytest.mark.parametrize("preset", ["paper", "compact"])
@pytest.mark.parametrize("method", METHODS)
def test_every_preset_survives_toml_and_uses_adam_at_the_papers_rate(tmp_path, method, preset):
    config = resolve({"dataset": "C:\\데이터", "method": method, "preset": preset})
    (tmp_path / "config.toml").write_text(to_toml(config), encoding="utf-8-sig", newline="\r\n")
    assert config_from(read_toml(tmp_path / "config.toml")) == config
    assert config.train.learning_rate == 0.002


def test_later_layers_win_and_keep_the_presets_other_values():
    changes = map(parse_assignment, ["train.epochs = 3", "two_stream.attention=False", "protocol=KFold"])
    config = resolve({"dataset": "x", "preset": "compact", "train": {"epochs": 9}}, *changes)
    assert (config.train.epochs, config.two_stream.attention, config.protocol) == (3, False, "kfold")
    assert config.train.keep == "last"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("epochs=3", "Did you mean gan.epochs or train.epochs"),
        ("train.epochs=0", "from 1 to"),
        ("train.epochs=many", "whole number"),
        ("train.learning_rate=nan", "from 1e-08"),
        ("train=3", "table of settings"),
        ("augment.flip=1", "true or false"),
        ("method=lstm", "one of two-stream"),
        ("preprocess.flow=false", "needs preprocess.flow"),
        ("backbone=vgg", "one of paper, resnet"),
        ("train.keep=first", "one of best, last"),
        ("train.epochs=true", "whole number"),
        ("train.epohcs=3", "Did you mean train.epochs"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_mistake_is_named(assignment, message):
    with pytest.raises(UserError, match=message):
        resolve({"dataset": "x"}, parse_assignment(assignment))


def test_the_fusion_search_refuses_weighted_frames():
    with pytest.raises(UserError, match="plain mean"):
        resolve({"dataset": "x", "method": "four-channel", "sampling": {"peak": 1}})


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "new.toml").write_text("format = 99")
    with pytest.raises(UserError, match="Upgrade"):
        read_toml(tmp_path / "new.toml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "static", "train": {"motion_lead": 2}}, "train.motion_lead has no effect with the static method"),
        (
            {"preset": "paper", "train": {"motion_lead": 2}},
            "motion_lead .* two_stream.stream_loss=0",
        ),
        ({"two_stream": {"lrn": False}}, "two_stream.lrn has no effect with backbone=resnet"),
        ({"two_stream": {"batch_norm": True}}, "two_stream.batch_norm has no effect with backbone=resnet"),
        ({"generator": "four-channel"}, "generator has no effect .* use --method four-channel"),
        ({"method": "two-stream", "gan": {"epochs": 3}}, "gan.epochs has no effect with the two-stream method"),
        ({"method": "four-channel", "generator": "four-channel", "gan": {"width": 4}}, "gan.width .* --generator"),
        ({"method": "four-channel", "generator": "four-channel", "preprocess": {"size": 64}}, "size .* --generator"),
        ({"method": "four-channel", "gan": {"only": True}, "train": {"epochs": 3}}, "train.epochs .* gan.epochs"),
    ],
)
def test_a_setting_without_effect_is_refused_as_an_option_and_in_a_file(settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "released/0.1.1")
    (tmp_path / "mine.toml").write_text(tomli_w.dumps(settings))
    for given in (settings, {"pipeline": tmp_path / "mine.toml"}):
        with pytest.raises(UserError, match=message):
            experiment.plan("demo/labels.csv", **given)


def test_a_former_setting_passes_at_its_constant_value_and_is_refused_at_another(tmp_path):
    (path := tmp_path / "mine.toml").write_text("format = 1\ngan.cycle_weight = 10\nchannel.width = 4")
    assert read_toml(path) == {"channel": {"width": 4}}
    path.write_text("gan.cycle_weight = 5")
    with pytest.raises(UserError, match="cycle_weight is no longer a setting: it is always 10"):
        resolve({"dataset": "x"}, read_toml(path))


def test_an_edited_copy_of_a_runs_config_is_the_users_own(tmp_path):
    values = asdict(resolve({"dataset": "demo", "preset": "compact"}))
    (path := tmp_path / "copy.toml").write_text(tomli_w.dumps({"format": 2, **values, "generator": "run"}))
    assert requested(path, {})[1] == {"generator": "run"}
    del values["train"]
    path.write_text(tomli_w.dumps(values))
    assert resolve(requested(path, {})[0]).train.epochs == 36
