"""Writes the sample: `python -m sample_data.generator [OUT] [--seed N]`."""

import argparse
import shutil
from pathlib import Path

import msgspec

from .history import write_history

SAMPLE_SEED = 1


def write_sample(out: Path, seed: int = SAMPLE_SEED) -> None:
    """Write `out/claude` and `out/truth.json`, replacing an earlier sample but nothing else."""
    claude, truth_file = out / "claude", out / "truth.json"
    if claude.exists():
        if not (truth_file.exists() and b'"is_synthetic": true' in truth_file.read_bytes()):
            raise SystemExit(f"{claude} exists and is not a generated sample; choose another folder.")
        shutil.rmtree(claude)
    truth = write_history(claude, seed=seed)
    truth_file.write_bytes(msgspec.json.format(msgspec.json.encode(truth)) + b"\n")
    print(f"Wrote {truth.files_written:,} files, {truth.bytes_written:,} bytes, to {claude}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the synthetic sample and its true values.")
    parser.add_argument("out", nargs="?", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("--seed", type=int, default=SAMPLE_SEED)
    arguments = parser.parse_args()
    write_sample(arguments.out, arguments.seed)
