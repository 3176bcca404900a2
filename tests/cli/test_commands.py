import pytest
from tiny import python

from fer_tf import evaluate, export, predict, prepare, train
from fer_tf.cli.options import DATASETS
from fer_tf.datasets import CATALOG

SMALL = [
    "--init-from",
    "none",
    "--set",
    "preprocess.size=48",
    "--set",
    "preprocess.fps=12",
    "--set",
    "two_stream.width=0.01",
]


@pytest.mark.parametrize("name", ["train", "prepare", "evaluate", "compare", "predict", "analyze", "export"])
def test_help_does_not_import_tensorflow(name):
    done = python("-X", "importtime", "-m", "fer_tf", name, "--help")
    assert done.stdout.startswith(f"usage: fer-tf {name}")
    assert "argparse" in done.stderr and "tensorflow" not in done.stderr


def test_help_lists_every_data_set():
    assert set(DATASETS.split()) == {*CATALOG, "demo"}


def test_a_mistake_gets_one_message_and_no_noise(tmp_path):
    done = python("-m", "fer_tf.train", "--dataset", "afew6", cwd=tmp_path, FER_TF_DATA="")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: The data folder data/afew6 does not exist.")
    assert "apply" in done.stderr and "Train_AFEW" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "words", "message"),
    [
        (train, "", "--dataset demo"),
        (train, "--dataset RAVDESS --data-dir .", "Found no ravdess samples"),
        (train, "--dataset demo --epochs 0", "train.epochs must be"),
        (train, "--pipeline nothing.toml", "nothing.toml"),
        (prepare, "--dataset afew6 --download", "Only ravdess"),
        (evaluate, "--model . --dataset demo", "no trained model"),
        (export, "nothing", "no trained model"),
        (predict, "nothing.jpg", "does not exist"),
        (predict, "camera:0 --output rows.txt", ".csv or .jsonl"),
        (predict, "camera --per clip", "no end"),
    ],
)
def test_each_mistake_names_its_cause(command, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        command.main(words.split())


def test_prepare_sums_up_first_then_lists_failures_and_draws_a_sheet(sheet, tmp_path, capfd):
    prepare.main(["--dataset", str(sheet), "--out", str(tmp_path), *SMALL])
    out, err = capfd.readouterr()
    assert "14 samples, 3 classes, 4 subjects" in err and "delete that folder to clear it" in err
    assert "12 ok, 1 unreadable, 1 no_face" in out and "=broken.mp4" in out
    assert [path.suffix for path in tmp_path.iterdir()] == [".png"]


def test_train_says_where_everything_is_and_warns_of_the_paper_preset_on_a_cpu(sheet, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    train.main(["--dataset", str(sheet), "--preset", "paper", "--epochs", "1", *SMALL])
    out, err = capfd.readouterr()
    assert "Training 1 model (two-stream, paper) will take" in err and "--preset compact" in err
    assert "Training runs on " in err and "epoch 1/1" in err and "\r" not in err  # A log file gets no bar.
    for path in ("runs/labels-two-stream/report.html", "saved_models/labels-two-stream/1"):
        assert path in out and (tmp_path / path).exists()
