import csv
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from tiny import python

from fer_tf.training import devices


@pytest.fixture(scope="module")
def report(sheet):
    here = Path(__file__).parent
    done = python(here / "four_devices.py", sheet, PYTHONPATH=os.pathsep.join(map(str, here.parents[:2])))
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


@pytest.mark.parametrize("objective", ["two_stream", "cyclegan"])
def test_a_step_on_four_devices_equals_the_step_on_one(report, objective):
    weight_error, measure_error = report[objective]
    assert report["replicas"] == 4
    assert weight_error < 1e-3 and measure_error < 1e-4


def test_an_uneven_last_batch_loses_no_sample(report):
    scored = [row for row in csv.DictReader(report["predictions"].splitlines()) if row["status"] == "ok"]
    assert (len(scored), report["windows"]) == (3, 9)
    for row in scored:
        assert sum(float(value) for name, value in row.items() if name.startswith("p_")) == pytest.approx(1, abs=1e-4)


def driver(status):
    """A mock of NVIDIA's."""

    def explain(code, words):
        words._obj.value = b"system has unsupported display driver"

    return lambda name: SimpleNamespace(cuInit=lambda flags: status, cuGetErrorString=explain)


def no_driver(name):
    raise OSError(name)


@pytest.mark.parametrize(
    ("library", "shown", "reason"),
    [
        (no_driver, "0", "no NVIDIA driver"),
        (driver(803), "0", "error 803: system has unsupported display driver"),
        (driver(0), "0", "pip install '.[gpu]'"),
        (driver(0), "-1", "CUDA_VISIBLE_DEVICES=-1"),
    ],
)
def test_the_reason_for_training_on_the_cpu_is_given(library, shown, reason, monkeypatch):
    for name in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(devices.tf.config, name, lambda kind: [])
    monkeypatch.setattr(devices.tf.test, "is_built_with_cuda", lambda: True)
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(devices.ctypes, "CDLL", library)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", shown)
    assert reason in devices.describe_devices()
