import csv

import numpy as np
import pytest
from sklearn import metrics as reference

from fer_tf.reporting.cases import Case, Predictions
from fer_tf.reporting.metrics import _headline, compute_metrics
from fer_tf.reporting.report import headline

CLASSES = ["a", "b", "c"]


def predictions(truth, answers, subjects, poses=None):
    """An answer of 3 is a sample without a score."""
    cases = [
        Case(f"={n}.jpg", subject, "1", CLASSES[true], "no_face" if answer == 3 else "ok", poses and poses[n])
        for n, (true, answer, subject) in enumerate(zip(truth, answers, subjects, strict=True))
    ]
    return Predictions(CLASSES, cases, np.vstack([np.eye(3), np.full(3, np.nan)])[answers], {})


@pytest.mark.parametrize("seed", range(5))
def test_figures_equal_scikit_learns_with_unscored_samples_as_errors(seed):
    rng = np.random.default_rng(seed)
    truth, answers = rng.integers(3, size=90), rng.integers(4, size=90)
    found = compute_metrics(predictions(truth, answers, [f"s{n % 7}" for n in range(90)]))
    assert found["n"] == np.sum(found["confusion"]) == 90
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(truth, answers))
    assert found["uar"] == pytest.approx(reference.recall_score(truth, answers, labels=range(3), average="macro"))
    assert found["macro_f1"] == pytest.approx(reference.f1_score(truth, answers, labels=range(3), average="macro"))


def test_the_interval_is_over_subjects_where_there_are_some():
    truth, answers = [0] * 400, [0] * 200 + [1] * 200
    by_sample = compute_metrics(predictions(truth, answers, [None] * 400))
    by_subject = compute_metrics(predictions(truth, answers, [f"s{n // 50}" for n in range(400)]))
    assert by_sample["intervals"]["accuracy"] == pytest.approx([0.451, 0.549], abs=0.01)
    assert by_subject["intervals"]["accuracy"] == pytest.approx([0.125, 0.875], abs=0.125)


@pytest.mark.parametrize("subjects", [1, 2, 4])
def test_too_few_subjects_get_no_interval(subjects):
    found = compute_metrics(predictions([0] * 90, [0, 0, 1] * 30, [f"s{n % subjects}" for n in range(90)]))
    assert found["intervals"]["accuracy"] is None and "too few subjects for an interval" in headline(found)


@pytest.mark.parametrize("subjects", [5, 10])
def test_the_interval_of_few_subjects_holds_the_truth_about_as_often_as_it_says(subjects):
    rng, groups, held = np.random.default_rng(0), np.arange(subjects).repeat(40), []
    for _ in range(300):
        wrong = rng.random(len(groups)) > rng.beta(6, 4, subjects)[groups]
        low, high = _headline(0 * groups, wrong.astype(int), groups, 2)["intervals"]["accuracy"]
        held.append(low <= 0.6 <= high)
    assert np.mean(held) > 0.9


def test_the_baseline_is_the_commonest_class_and_a_flawless_score_is_not_called_certain():
    found = compute_metrics(predictions([1] * 8 + [0, 2], [1] * 8 + [0, 2], [None] * 10))
    assert "always answering b would give 80.0%" in headline(found) and found["intervals"]["accuracy"] is None


def test_accuracy_by_pose_and_class():
    found = compute_metrics(predictions([0, 0, 1, 1], [0, 1, 1, 1], [None] * 4, [0, -30, 0, 0]))["per_pose"]
    assert found["-30"] == {"per_class": {"a": 0, "b": None, "c": None}, "accuracy": 0}
    assert found["0"] == {"per_class": {"a": 1, "b": 1, "c": None}, "accuracy": 1}


def test_the_csv_keeps_names_as_text_and_invents_no_score():
    scored, unscored = csv.DictReader(predictions([0, 1], [2, 3], ["s", None]).to_csv().splitlines())
    assert (scored["source"], scored["label"], scored["p_c"]) == ("'=0.jpg", "c", "1.000000")
    assert (unscored["status"], unscored["label"], unscored["p_a"]) == ("no_face", "", "")


def test_each_sex_gets_figures_from_its_own_subjects():
    cases = [Case(str(n), str(n), "1", "a", "ok", groups={"sex": ("female", "male")[n % 2]}) for n in range(6)]
    scores = np.array([[1.0, 0.0], [0.0, 1.0]] * 3)
    table = compute_metrics(Predictions("ab", cases, scores, {}))["per_sex"]
    assert {sex: row["accuracy"] for sex, row in table.items()} == {"female": 1, "male": 0}


def test_a_column_of_words_numbers_or_remarks_breaks_every_figure_down():
    def row(n):
        return {
            "Site": ["North", "north ", "South", ""][n % 4],
            "age": f"{20 + n // 2}" if n else "?",
            "id": f"x{n}",
        }

    cases = [Case(str(n), str(n), "1", "ab"[n % 2], "ok", groups=row(n)) for n in range(40)]
    found = compute_metrics(Predictions("ab", cases, np.array([[0.8, 0.2]] * 40), {}))["per_group"]
    sites = {name: (each["n"], each["accuracy"], each["small"]) for name, each in found["Site"].items()}
    assert sites == {"North": (20, 0.5, False), "South": (10, 1, True), "(blank)": (10, 0, True)}
    assert found["Site"]["South"]["calibration_error"] == pytest.approx(0.2)
    north = found["Site"]["North"]["per_class"]["a"]
    assert north == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3, "n": 10})
    ages = {name: each["n"] for name, each in found["age"].items()}
    assert ages == {"20 to 24": 9, "25 to 29": 10, "30 to 33": 8, "34 to 39": 12, "?": 1} and not found["id"]
