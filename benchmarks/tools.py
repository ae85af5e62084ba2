"""sublens and its peers as commands, each with a scratch home."""

import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.measure import Command

PEERS = ("@ccusage/ccusage-linux-{}@20.0.24", "@tokscale/cli-linux-{}-gnu@4.17.0")


class Tools:
    def __init__(self, work: Path, history: Path) -> None:
        self.history, self.work = history, work
        self.home = work / "home"
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(parents=True)
        self.db = self.home / "archive.duckdb"
        self.environment = {"HOME": str(self.home), "CLAUDE_CONFIG_DIR": str(history), "SUBLENS_DB": str(self.db)}

    def sublens(self, *arguments: str | Path) -> Command:
        return Command([str(Path(sys.executable).with_name("sublens")), *map(str, arguments)], self.environment)

    def python(self, *arguments: str | Path) -> Command:
        return Command([sys.executable, *map(str, arguments)], self.environment)

    def first_load(self, *paths: Path) -> Command:
        command = self.sublens("load", *paths)
        command.prepare = lambda: self.db.unlink(missing_ok=True)
        return command

    def forget(self) -> Command:
        """Forgets one session, from a copy of the database."""
        copy = self.home / "copy.duckdb"
        command = self.sublens("forget", "--no-load", "--yes", "--db", copy, "--session", "")
        first_session = self.sublens("sql", "select min(session_id) from turns", "--format", "csv")

        def prepare() -> None:
            shutil.copy(self.db, copy)
            command.arguments[-1] = first_session.run().split()[-1]

        command.prepare = prepare
        return command

    def ccusage(self) -> Command:
        return Command([*_peer(self.work, "ccusage"), "claude", "weekly", "--offline", "--json"], self.environment)

    def tokscale(self, *, is_first_run: bool) -> Command:
        home = self.home / ("tokscale-first" if is_first_run else "tokscale-cached")
        command = Command(
            [*_peer(self.work, "tokscale"), "models", "-c", "claude", "--json", "--no-spinner"],
            self.environment | {"HOME": str(home), "TOKSCALE_PRICING_CACHE_ONLY": "1"},
        )
        home.mkdir(exist_ok=True)
        if is_first_run:
            command.prepare = lambda: (shutil.rmtree(home), home.mkdir())
        return command

    def read_only(self) -> Command:
        """The floor for any tool: every byte read and nothing done with it."""
        return Command(["/bin/sh", "-c", 'find "$0" -type f -exec cat {} + >/dev/null', str(self.history)], {})


@cache
def _peer(work: Path, name: str) -> list[str]:
    """The native binary, not its Node wrapper, and cut off from the network where the system allows that."""
    folder, pattern = work / "peers", f"node_modules/@{name}/*/bin/{name}"
    if not any(folder.glob(pattern)):
        packages = [peer.format("arm64" if platform.machine() == "aarch64" else "x64") for peer in PEERS]
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True)
    [binary] = folder.glob(pattern)
    binary.chmod(0o755)
    unshare = shutil.which("unshare")
    can_isolate = unshare and subprocess.run([unshare, "-n", "true"], capture_output=True).returncode == 0
    return [unshare, "-n", str(binary)] if can_isolate else [str(binary)]
