"""Histories to measure on, and their right answers."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

from sample_data.generator import write_history

# With tool results of this size, a gigabyte has about as many turns as one of real transcripts.
_USUAL = {"result_bytes": 30_000}
# Options for the sample generator. All of these are synthetic.
SHAPES = {
    "small-files": {},
    "one-huge-file": _USUAL,
    "japanese": _USUAL | {"japanese_share": 0.95},
    "40-agents": _USUAL | {"extra_agents": 40},
    "snapshots": {"snapshot_bytes": 600_000, "result_bytes": 8_000},
}
SMALL_FILES = 50_000


def make(work: Path, shape: str, gigabytes: float, scale_script: Path | None) -> Path:
    """Made once, and kept in the work folder. The shape "main" is real content if a script can make that."""
    is_real = shape == "main" and scale_script is not None
    folder = work / f"{'real' if is_real else shape}-{gigabytes:g}"
    if not (folder / "answer.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        if is_real:
            subprocess.run([sys.executable, scale_script, folder, "--gb", str(gigabytes)], check=True)
        else:
            _generate(folder, shape, gigabytes)
        (folder / "answer.json").write_text(json.dumps(count_plainly(folder)), encoding="utf-8")
    return folder


def answer(history: Path) -> list[int]:
    return json.loads((history / "answer.json").read_bytes())


def count_plainly(folder: Path) -> list[int]:
    """Responses and their input, output and cache-read tokens, counted with none of sublens's code."""
    outputs: dict[tuple, int] = {}
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as file:
            for record in (json.loads(line) for line in file if b'"usage"' in line):
                if record.get("type") == "progress":
                    record = record["data"].get("message", {})
                if record.get("type") == "assistant" and record["message"]["model"] != "<synthetic>":
                    usage = record["message"]["usage"]
                    key = record["message"]["id"], usage["input_tokens"], usage.get("cache_read_input_tokens", 0)
                    outputs[key] = max(outputs.get(key, 0), usage["output_tokens"])
    return [len(outputs), sum(key[1] for key in outputs), sum(outputs.values()), sum(key[2] for key in outputs)]


def _generate(folder: Path, shape: str, gigabytes: float) -> None:
    files = size = 0
    for seed in itertools.count(1):
        truth = write_history(folder, seed=seed, **SHAPES.get(shape, _USUAL))
        files, size = files + truth.files_written, size + truth.bytes_written
        if files >= SMALL_FILES if shape == "small-files" else size >= gigabytes * 1e9:
            break
    if shape == "one-huge-file":
        with (folder / "huge.jsonl").open("wb") as huge:
            for path in sorted((folder / "projects").rglob("*.jsonl")):
                huge.write(path.read_bytes())
        shutil.rmtree(folder / "projects")
        (folder / "projects" / "huge").mkdir(parents=True)
        (folder / "huge.jsonl").rename(folder / "projects" / "huge" / "huge.jsonl")


class NewWork:
    """Adds a heavy day's work to a history on each call: about 25 sessions and 20 MB. Takes it away at the end."""

    def __init__(self, history: Path) -> None:
        self._history = history
        self._seeds = itertools.count(1_000_000)

    def __call__(self) -> None:
        seed, scratch = next(self._seeds), self._history / "new"
        write_history(scratch, seed=seed, weeks=1, result_bytes=80_000)
        for project in (scratch / "projects").iterdir():
            project.rename(self._history / "projects" / f"new-{seed}{project.name}")
        shutil.rmtree(scratch)

    def close(self) -> None:
        for project in (self._history / "projects").glob("new-*"):
            shutil.rmtree(project)
