import csv
import json

import numpy as np
import pytest

from fer_tf import compare as command
from fer_tf.errors import UserError
from fer_tf.reporting.cases import Case, Predictions
from fer_tf.reporting.comparison import compare, compare_predictions
from fer_tf.reporting.metrics import compute_metrics

CLASSES = ["-a", "b", "c"]
TRUTH = np.arange(240) % 3
CASES = [Case(f"={n}.mp4", f"p{n // 20}", "1", CLASSES[truth], "ok") for n, truth in enumerate(TRUTH)]
SKILL = np.repeat(np.linspace(0.1, 0.8, 12), 20)  # People differ far more than runs do.


def run(gain, seed=0):
    right = np.random.default_rng(seed).random(len(TRUTH)) < SKILL + gain
    return Predictions(CLASSES, CASES, np.eye(3)[np.where(right, TRUTH, (TRUTH + 1) % 3)])


def stored(folder, predictions, **more):
    folder.mkdir()
    (folder / "predictions.csv").write_text(predictions.to_csv())
    (folder / "metrics.json").write_text(json.dumps(compute_metrics(predictions) | more))
    return folder


def test_pairing_shows_a_gain_that_the_runs_own_intervals_hide():
    found = compare_predictions({"a": run(0), "b": run(0.08)})
    (a, b), change = found.figures.values(), found.changes["b"]
    assert b["intervals"]["accuracy"][0] < a["accuracy"] and change["intervals"]["accuracy"][0] > 0
    for key in ("accuracy", "uar", "macro_f1"):
        assert change[key] == pytest.approx(b[key] - a[key])


def test_equal_runs_are_seldom_told_apart():
    changes = [compare_predictions({"a": run(0, n), "b": run(0, n + 99)}).changes["b"] for n in range(40)]
    assert sum(np.prod(change["intervals"]["accuracy"]) > 0 for change in changes) <= 5


def test_the_order_of_rows_and_classes_makes_no_difference(tmp_path):
    second = run(0.1)
    shuffled = Predictions(
        ["c", "z", "-a", "b"], CASES[::-1], np.insert(second.probabilities[::-1][:, [2, 0, 1]], 1, 0, 1)
    )
    found = compare(stored(tmp_path / "a", run(0)), stored(tmp_path / "b", second), stored(tmp_path / "c", shuffled))
    assert found.changes[str(tmp_path / "b")] == found.changes[str(tmp_path / "c")]
    assert found.figures[str(tmp_path / "b")]["intervals"] == compute_metrics(second)["intervals"]


def test_three_formats_keep_names_as_text(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    unscored = Predictions(CLASSES, [CASES[0]._replace(status="no_face"), *CASES[1:]], run(1).probabilities * 1)
    unscored.probabilities[0] = np.nan
    stored(tmp_path / "=a", run(1)), stored(tmp_path / "b|<i>", unscored)
    printed = {}
    for form in ("text", "csv", "markdown"):
        command.main(["=a", "b|<i>", "--format", form])
        printed[form] = capsys.readouterr().out.splitlines()
    first, second = csv.DictReader(printed["csv"])
    assert (first["run"], first["accuracy_change"], second["accuracy_change"]) == ("'=a", "", f"{-1 / 240:.6f}")
    assert printed["markdown"][3].startswith(r"| b\|\<i\> | 99.6")
    assert printed["text"][2].index("-0.4") == printed["text"][0].index("change")


def test_other_test_samples_are_refused(tmp_path):
    first = stored(tmp_path / "a", run(0), test_digest="1")
    others = {
        "1 are in one alone, such as '=0.mp4": stored(tmp_path / "b", run(0).among([False, *[True] * 239])),
        "other files": stored(tmp_path / "c", run(0), test_digest="2"),
        "no test samples": stored(tmp_path / "d", run(0).among([False] * 240)),
        "were changed": stored(tmp_path / "e", run(0), n=7),
        "no results": tmp_path,
        "each once": first,
    }
    for message, other in others.items():
        with pytest.raises(UserError, match=message):
            compare(first, other)
