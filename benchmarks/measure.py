"""Times whole processes, side by side."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil


@dataclass
class Command:
    arguments: list[str]
    environment: dict[str, str]
    # Runs before each timing, and is not timed.
    prepare: Callable[[], object] = lambda: None

    def run(self) -> str:
        done = subprocess.run(self.arguments, env=self.environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(f"{' '.join(self.arguments)} failed: {done.stderr[-2000:]}")
        return done.stdout

    def seconds(self) -> float:
        self.prepare()
        started = time.perf_counter()
        self.run()
        return time.perf_counter() - started

    def peak_megabytes(self) -> float:
        """Resident memory summed over the process and its children, in a run of its own since sampling takes time."""
        self.prepare()
        peak = 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(self.arguments, env=self.environment, **quiet) as process:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
                time.sleep(0.005)
        return peak / 1e6


def alternate(commands: dict[str, Command], runs: int, before_round: Callable[[], object] = lambda: None) -> dict:
    """The median seconds of each command. They take turns, after a round that warms the disk cache."""
    rounds = []
    for _ in range(runs + 1):
        before_round()
        rounds.append({name: command.seconds() for name, command in commands.items()})
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in commands}
