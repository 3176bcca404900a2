import numpy as np
import pytest
from tiny import METHODS, build_model, tiny_config, tiny_plan

from fer_tf import experiment
from fer_tf.datasets import subjects_of
from fer_tf.datasets.splits import Fold
from fer_tf.errors import UserError
from fer_tf.experiment.inheritance import without_leaks
from fer_tf.inference.storage import SHIPPED, Stored
from fer_tf.nn.weights import weights_of
from fer_tf.training.transfer import copy_weights


@pytest.mark.parametrize("method", METHODS)
def test_own_data_starts_from_default_and_known_classes_keep_their_weights(sheet, method):
    plan, classes = experiment.plan(sheet, method=method), ["bored", "happiness"]
    assert plan.config.init_from == "default" and "FER" in plan.inheritance[0]
    model, default = build_model(plan.config, 2), plan.inherited.start
    fresh = weights_of(model)
    copy_weights(model, classes, plan.config, default.as_start())
    ours, theirs = weights_of(model), default.weights
    for prefix in plan.config.face_networks:
        np.testing.assert_equal(ours[f"{prefix}layer3_1_conv2/kernel"], theirs["cnn_layer3_1_conv2/kernel"])
        bored, happiness = ours[f"{prefix}classifier/kernel"].T
        np.testing.assert_equal(bored, fresh[f"{prefix}classifier/kernel"][:, 0])
        np.testing.assert_equal(
            happiness, theirs["cnn_classifier/kernel"][:, default.record.classes.index("happiness")]
        )


def test_the_paper_preset_and_named_data_sets_start_from_random_weights(sheet):
    for plan in (experiment.plan(sheet, preset="paper"), experiment.plan(sheet, init_from="None"), tiny_plan("demo")):
        assert plan.inherited.start is None and plan.config.backbone == "paper"


def test_a_small_set_gets_more_epochs_unless_they_are_given(sheet):
    assert experiment.plan(sheet).config.train.epochs > experiment.plan(sheet, train={"epochs": 9}).config.train.epochs


def test_inherited_data_and_terms_reach_the_record_and_a_seen_test_subject_is_refused(runs, sheet, tmp_path):
    parent = runs("static").folder
    still = {"epochs": 1, "learning_rate": 1e-8, "keep": "best"}
    plan = tiny_plan(sheet, method="static", init_from=parent, protocol="all", train=still, seed=5)
    child, before = Stored.load(experiment.train(plan, tmp_path / "child", exports=None).folder), Stored.load(parent)
    everything = Fold("all", [], plan.dataset.samples, [])
    (fold,) = without_leaks(plan.inherited, experiment.prepare(plan), [everything], plan.dataset)
    assert subjects_of(fold.train) == before.record.sources[0].subjects and len(subjects_of(fold.validation)) == 1
    assert child.record.sources[1:] == before.record.sources and str(parent) not in child.record.to_json()
    np.testing.assert_allclose(child.weights["cnn_conv3_2/kernel"], before.weights["cnn_conv3_2/kernel"], atol=1e-6)
    with pytest.raises(UserError, match="has seen"):
        experiment.train(tiny_plan(sheet, method="static", init_from=parent, protocol="kfold", folds=2), tmp_path / "a")


def test_a_network_that_does_not_fit_is_refused(runs, sheet):
    with pytest.raises(UserError, match="shares no network"):
        tiny_plan(sheet, init_from=runs("static").folder)
    with pytest.raises(UserError, match="backbone=resnet"):
        tiny_plan(sheet, init_from="default", backbone="paper")
    wider = build_model(tiny_config(method="static", channel={"width": 4}), 2)
    with pytest.raises(UserError, match="of shape"):
        copy_weights(wider, ["a", "b"], tiny_config(method="static"), Stored.load(runs("static").folder).as_start())


def test_the_shipped_models_are_small_and_default_has_not_met_ravdess():
    assert sum(path.stat().st_size for name in ("default", "ravdess") for path in (SHIPPED / name).iterdir()) < 27e6
    assert [source.dataset for source in Stored.load("default").record.sources] == ["ferplus", "imagenet"]
    own, *inherited = Stored.load("ravdess").record.sources
    assert (len(own.subjects), inherited) == (20, Stored.load("default").record.sources)


@pytest.mark.slow
def test_timms_weights_fill_the_whole_resnet(sheet):
    start = experiment.plan(sheet, init_from="timm/resnet18.tv_in1k").inherited.start
    ours = weights_of(build_model(start.record.config, 2))
    assert ours.keys() - start.weights.keys() == {"cnn_classifier/kernel", "cnn_classifier/bias"}
