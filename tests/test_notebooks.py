import json

import nbformat
import pytest
from nbclient import NotebookClient

import sublens
from builders import Transcript
from sublens.places import shipped

NOTEBOOKS = sorted(shipped("notebooks").glob("*.ipynb"))


def run(cells, folder):
    """All that the cells show, as text. An error in a cell fails the test."""
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in cells]
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    return json.dumps([cell.outputs for cell in notebook.cells], ensure_ascii=False)


@pytest.mark.parametrize(
    ("history", "shown"),
    [
        ("sample", "This is the synthetic sample"),
        ("empty", "Nothing is loaded yet"),
        ("no delegations", "1 session, 1 prompt, 1 turn, 0 delegations"),
    ],
)
def test_every_notebook_runs(history, shown, claude, tmp_path, monkeypatch):
    if history == "no delegations":
        main = Transcript(claude)
        main.user("Fix the cart")
        main.reply()
        main.save()
    monkeypatch.setenv("SUBLENS_DB", str(sublens.load(sample=history == "sample").db))
    # One kernel serves them all, since starting one takes longer than a notebook does.
    cells = []
    for path in NOTEBOOKS:
        cells += ["%reset -f", *(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")]
    output = run(cells, tmp_path)
    assert shown in output
    assert "Warning" not in output


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_stored_notebook_can_be_read_in_the_repository(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code)
    shown = [output.data for cell in code for output in cell.outputs]
    assert all("image/svg+xml" in data for data in shown if "application/vnd.vegalite.v5+json" in data)
    assert "cannot show" in notebook.cells[-1].source
    assert path.stat().st_size < 500_000


@pytest.mark.slow
def test_a_notebook_loads_with_spawned_workers(tmp_path, sample):
    cell = (
        "import sublens\n"
        "from sublens.store import workers\n"
        "workers.PARALLEL_BYTES = 0\n"
        "assert not workers.can_fork()\n"
        "print('turns:', sublens.load(sample=True).cost()['turns'].item())"
    )
    assert f"turns: {sample.cost()['turns'].item()}" in run([cell], tmp_path)
