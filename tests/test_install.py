"""The package as others get it. Its dependencies are borrowed from this environment."""

import configparser
import csv
import json
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pictures import FORMS
from tiny import python

ROOT = Path(__file__).parents[1]


def test_the_bounds_shut_out_what_is_known_to_fail():
    """`.ci/wheel` tries what they let in."""
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    needs = [Requirement(line) for line in setup["options"]["install_requires"].strip().splitlines()]
    assert [need.name for need in needs if "9999" in need.specifier] == []
    assert "2.6.0" not in next(need.specifier for need in needs if need.name == "numpy")
    assert "3.15" not in SpecifierSet(setup["options"]["python_requires"])


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_trains_and_predicts_outside_the_checkout(tmp_path, route):
    source = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source).check_returncode()
        (source,) = tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", source).check_returncode()
    (tmp_path / "a.jpg").write_bytes(FORMS["jpeg"])

    def installed(*words):
        done = python(*words, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    assert str(tmp_path) in installed("-c", "import fer_tf; print(fer_tf.__file__)")
    installed(tmp_path / "site/bin/fer-tf", "train", "--dataset", "demo", "--epochs", 8)
    assert json.loads((tmp_path / "runs/demo-two-stream/metrics.json").read_text())["accuracy"] > 0.5
    assert [row["status"] for row in csv.DictReader(installed("-m", "fer_tf", "predict", "a.jpg").splitlines())] == [
        "ok"
    ]
