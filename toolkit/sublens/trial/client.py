"""Finds the user's Claude Code, and starts it so that nothing of the user's executes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from sublens.errors import SublensError

# 2.1.229 offers the model both texts, the file's and the trial's, while reporting only the trial's.
OLDEST_CLIENT = (2, 1, 268)

# Every call goes to our own hook first. These rules are a second lock: they outrank the user's allow rules
# and the client's list of harmless commands, and each question that they raise is answered with no.
_ASK_FIRST = (
    "Agent", "Bash", "Edit", "EnterWorktree", "Monitor", "NotebookEdit", "PowerShell", "SendMessage", "Skill",
    "WebFetch", "WebSearch", "Workflow", "Write",
)  # fmt: skip
_SETTINGS = {
    "permissions": {"ask": _ASK_FIRST},
    "disableAllHooks": True,
    "disableSkillShellExecution": True,
    "autoMemoryEnabled": False,
    "autoContinueAtUsageLimit": False,
}
_ARGUMENTS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--no-chrome",
    "--permission-mode=default",
    "--permission-prompt-tool=stdio",
    # Newer clients search through the shell, which is refused here, unless these two are named.
    "--allowedTools=Grep(./**),Glob(./**)",
    f"--settings={json.dumps(_SETTINGS)}",
)


def find_client(client: str | Path) -> str:
    """The full path of a Claude Code that is new enough."""
    if not (found := shutil.which(os.path.expanduser(client))):
        raise SublensError(f"Cannot find {str(client)!r}. Install Claude Code, or give its path as --client.")
    try:
        answer = subprocess.run(
            [found, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SublensError(f"Cannot run {found}: {error}") from error
    if not (version := re.search(rb"(\d+)\.(\d+)\.(\d+) \(Claude Code\)", answer.stdout)):
        raise SublensError(f"{found} is not Claude Code. Give the right path as --client.")
    if (numbers := tuple(map(int, version.groups()))) < OLDEST_CLIENT:
        have, need = (".".join(map(str, parts)) for parts in (numbers, OLDEST_CLIENT))
        raise SublensError(f"Claude Code {have} is too old: a trial needs {need}. Run `claude update`.")
    return os.path.abspath(found)


def start_client(
    client: str, folder: Path, model: str | None, max_steps: int, allowance_usd: float
) -> subprocess.Popen[bytes]:
    """A client that waits for messages on its standard input. No text of the user's is in its arguments."""
    limits = [f"--max-turns={max_steps}", f"--max-budget-usd={allowance_usd:.9f}"]
    environment = {"CLAUDE_CODE_MAX_RETRIES": "3", **os.environ, "DISABLE_AUTOUPDATER": "1"}
    environment.pop("CLAUDECODE", None)  # with it, some clients refuse to start inside another session
    # In a process group of its own, a run that is being paid for outlives Ctrl-C.
    own_group = 0
    if sys.platform == "win32":
        own_group = subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return subprocess.Popen(
            [client, *_ARGUMENTS, *limits, *([f"--model={model}"] if model else [])],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=own_group,
        )
    except OSError as error:
        raise SublensError(f"Cannot start {client} in {folder}: {error.strerror}.") from error


def kill_client(process: subprocess.Popen[bytes]) -> None:
    """Ends a client at once, also one that a wrapper script started."""
    if sys.platform != "win32" and process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
