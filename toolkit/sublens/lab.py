"""Gives people their own copies of the notebooks, and opens them in JupyterLab."""

import json
import os
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from sublens.places import shipped


def copy_notebooks(folder: Path, db: Path) -> list[Path]:
    """Writes the notebooks without the sample's outputs. Returns those left alone because the user changed them."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    kept = []
    for source in sorted(shipped("notebooks").glob("*.ipynb")):
        notebook, target = json.loads(source.read_bytes()), folder / source.name
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell["outputs"], cell["execution_count"] = [], None
        stamp = notebook["metadata"]["sublens"] = {
            "cells": _digest(notebook),
            "db": xxh3_64_hexdigest(bytes(db)),
        }
        if target.exists():
            if (copied := _stamp_if_unchanged(target)) is None:
                kept.append(target)
                continue
            if copied == stamp:
                continue
        target.write_text(json.dumps(notebook, ensure_ascii=False, indent=1), encoding="utf-8")
    return kept


def run_lab(folder: Path, db: Path, *, port: int | None, browser: bool) -> None:
    """Serves on loopback behind Jupyter's token, until the user stops it."""
    from sublens import quick_jsonschema  # noqa: F401, I001
    from jupyterlab.labapp import LabApp

    first = min(shipped("notebooks").glob("*.ipynb")).name
    arguments = [
        "--ip=127.0.0.1",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{first}",
        # These would fetch news, updates and a catalogue.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *([f"--port={port}"] if port else []),
        *([] if browser else ["--no-browser"]),
        # Containers often have no other user.
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    environment = {
        "SUBLENS_DB": str(db),
        # A "python3" kernel of the user's own would not have sublens.
        "JUPYTER_PREFER_ENV_PATH": "1",
    }
    os.environ.update(environment)
    os.chdir(folder)
    LabApp.launch_instance(arguments)  # type: ignore[no-untyped-call]


def _digest(notebook: dict[str, Any]) -> str:
    return xxh3_64_hexdigest(repr([text for cell in notebook["cells"] if (text := "".join(cell["source"]))]).encode())


def _stamp_if_unchanged(path: Path) -> dict[str, str] | None:
    """Running a notebook changes its outputs but not its cells."""
    try:
        notebook = json.loads(path.read_bytes())
        stamp: dict[str, str] = notebook["metadata"]["sublens"]
        return stamp if stamp["cells"] == _digest(notebook) else None
    except (ValueError, LookupError, TypeError):
        return None
