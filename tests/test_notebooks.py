from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.notebook
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_from_an_empty_folder_without_data_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.delenv("FER_TF_DATA", raising=False)
    client = NotebookClient(nbformat.read(path, 4), timeout=600, resources={"metadata": {"path": tmp_path}})
    outputs = [output for cell in client.execute().cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_the_logic_stays_in_the_package():
    sources = [cell.source for path in NOTEBOOKS for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert len(NOTEBOOKS) == 7
    assert not [line for source in sources for line in source.splitlines() if line.startswith(("def ", "class "))]
