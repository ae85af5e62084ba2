"""Runs notebooks on the synthetic sample and saves their outputs: python notebooks/refresh.py [NOTEBOOK...]"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import sublens


def refresh(path: Path, folder: str) -> None:
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": folder}}).execute()
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size // 1000} KB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=home, SUBLENS_CONFIG_DIR=home, TZ="UTC")
        os.environ["SUBLENS_DB"] = str(sublens.load(sample=True, db=Path(home, "sample.duckdb")).db)
        for notebook_path in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(Path(__file__).parent.glob("*.ipynb")):
            refresh(notebook_path, home)
