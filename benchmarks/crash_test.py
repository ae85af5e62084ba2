"""Kills loads at random moments, then runs loads, reports and readers together. No row may be lost or doubled.

    python -m benchmarks.crash_test [--kills 50] [--rounds 5] [--seed 1]

It works on a synthetic history in a temporary folder, and needs POSIX signals.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import polars as pl
import psutil

import sublens
from sample_data.generator import write_history

SUBLENS = [sys.executable, "-c", "from sublens.cli import main; main()"]
TABLES = ("sessions", "prompts", "turns", "tool_calls", "agents", "delegations", "offers", "load_problems")
COUNTED = {"turns": "turn_id", "prompts": "prompt_id", "delegations": "tool_use_id"}
WAYS = ("kill -9", "kill -9 of the whole group", "Ctrl-C", "kill -9 of a worker")
WORKER_EXIT_SECONDS = 10

# Each table's number of rows, and a hash of them all.
Contents = dict[str, tuple[int, int]]


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {failure}")


def run(*arguments: str | Path) -> None:
    result = subprocess.run([*SUBLENS, *arguments], capture_output=True, encoding="utf-8")
    require(result.returncode == 0, f"sublens {arguments[0]} exited with {result.returncode}: {result.stderr}")


def contents(db: Path) -> Contents:
    usage, found = sublens.open(db), {}
    for table in TABLES:
        # The order of a sum moves its last digits.
        rows = usage.sql(f"from {table}").with_columns(pl.col(pl.Float64).round(12))
        found[table] = rows.height, sum(rows.hash_rows())
    return found


def grow(history: Path, seed: int) -> Counter[str]:
    """Adds eight weeks, and returns the generator's own count of them."""
    totals = write_history(history, seed=seed, result_bytes=4000).totals
    return Counter(turns=totals.responses, prompts=totals.prompts, delegations=totals.delegations)


def undisturbed(history: Path, db: Path, written: Counter[str]) -> Contents:
    run("load", history, "--db", db)
    found = contents(db)
    require(all(found[table][0] == written[table] for table in COUNTED), f"wrote {written}, but loaded {found}")
    return found


def members_of_group(group: int) -> list[int]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process.pid)
    return members


def disturb_a_load(history: Path, db: Path, way: str, delay: float) -> bool:
    """Whether the signal ended the load. It may have finished first, or had no worker just then."""
    command: list[str | Path] = [*SUBLENS, "load", history, "--db", db]
    load = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    time.sleep(delay)
    has_struck = False
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        if way == "kill -9 of a worker":
            for worker in load.children()[:1]:
                worker.kill()
                has_struck = True
        else:
            send = os.kill if way == "kill -9" else os.killpg
            send(load.pid, signal.SIGINT if way == "Ctrl-C" else signal.SIGKILL)
            has_struck = True
    status = load.wait(timeout=300)
    require(has_struck or status == 0, f"a load that nothing disturbed exited with {status}")
    deadline = time.monotonic() + WORKER_EXIT_SECONDS
    while workers := members_of_group(load.pid):
        require(time.monotonic() < deadline, f"{way} left the workers {workers} running")
        time.sleep(0.05)
    return bool(status)


def kill_loads(folder: Path, kills: int, seed: int) -> None:
    history, earlier, random = folder / "history", folder / "earlier.duckdb", Random(seed)
    written = grow(history, seed)
    before = undisturbed(history, earlier, written)
    written += grow(history, seed + 1)
    after = undisturbed(history, folder / "whole.duckdb", written)
    started = time.monotonic()
    run("load", history, "--db", folder / "timed.duckdb")
    seconds = time.monotonic() - started

    done: Counter[str] = Counter()
    committed = 0
    while done.total() < kills:
        db = Path(tempfile.mkdtemp(dir=folder)) / "archive.duckdb"
        way, delay, is_update = WAYS[done.total() % len(WAYS)], random.uniform(0, seconds), random.random() < 0.5
        what = f"{way} after {delay:.3f} s of {'an update' if is_update else 'a first load'}"
        if is_update:
            shutil.copy(earlier, db)
        if disturb_a_load(history, db, way, delay):
            left = contents(db) if db.exists() else None
            require(left in (before if is_update else None, after), f"{what} left part of a load: {left}")
            run("load", history, "--db", db)
            require(contents(db) == after, f"{what}: the next load gave other tables")
            strays = {path.name for path in db.parent.iterdir()} - {db.name, f"{db.name}.lock"}
            require(not strays, f"{what}: the next load left {strays}")
            done[way] += 1
            committed += left == after
        shutil.rmtree(db.parent)
    ways = ", ".join(f"{count} by {way}" for way, count in done.items())
    print(f"Ended {kills} loads of {written['turns']:,} turns ({ways}); {committed} had already committed.")
    print("Each left all of the load or none, and no worker. The next load gave the tables of an undisturbed one.")


def work_together(folder: Path, rounds: int, seed: int) -> None:
    history, db, stop = folder / "growing", folder / "shared.duckdb", threading.Event()
    written = grow(history, seed)
    run("load", history, "--db", db)
    seen: Counter[str] = Counter()

    def read() -> None:
        usage = sublens.open(db)
        for table, key in COUNTED.items():
            rows, keys = usage.sql(f"select count(*), count(distinct {key}) from {table}").row(0)
            require(rows == keys >= seen[table], f"{table} had {seen[table]} rows, then {rows} with {keys} keys")
            seen[table] = rows

    def repeat(action: Callable[[], None]) -> int:
        times = 0
        while not stop.is_set():
            action()
            times += 1
            stop.wait(0.05)
        return times

    users: list[tuple[str, Callable[[], None]]] = [
        *[("loads", lambda: run("load", history, "--db", db))] * 2,
        ("reports", lambda: run("report", "--week", "2026-W52", "-o", folder / "report.html", "--db", db)),
        ("sql commands", lambda: run("sql", "select sum(cost_usd) from agents", "--db", db)),
        ("reads from Python", read),
    ]
    with ThreadPoolExecutor(len(users)) as pool:
        running = [(name, pool.submit(repeat, action)) for name, action in users]
        try:
            # Files are written while they are being loaded, so loads meet half-written ones.
            for number in range(1, rounds + 1):
                written += grow(history, seed + number)
                time.sleep(2)
        finally:
            stop.set()
    finished: Counter[str] = Counter()
    for name, times in running:
        finished[name] += times.result()
    run("load", history, "--db", db)
    expected = undisturbed(history, folder / "alone.duckdb", written)
    require(contents(db) == expected, f"the shared database has {contents(db)}, not {expected}")
    actions = ", ".join(f"{count} {name}" for name, count in finished.items())
    print(f"Ran {actions} together while the history grew to {written['turns']:,} turns.")
    print("None failed, and the tables are those of one undisturbed load.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50, help="loads to end")
    parser.add_argument("--rounds", type=int, default=5, help="times that the history grows while it is in use")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sublens-crash-") as name:
        # Nothing of the user's own is read, settings included.
        os.environ.update(HOME=name, CLAUDE_CONFIG_DIR=name, SUBLENS_CONFIG_DIR=name)
        kill_loads(Path(name), options.kills, options.seed)
        work_together(Path(name), options.rounds, options.seed)


if __name__ == "__main__":
    main()
