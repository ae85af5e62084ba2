"""A transcript file, and what its path says about it."""

import os
import re
from typing import NamedTuple

from sublens.transcripts.keys import key
from sublens.transcripts.rows import Cursor

META_SUFFIX = ".meta.json"
COMPACTION_FILE = "calls.jsonl.record"
# The signature of a file that has to be read whether it changed or not.
UNREAD = 0
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Job(NamedTuple):
    """A file to read."""

    path: str
    size: int
    signature: int
    has_meta: bool
    cursor: Cursor | None = None


class Location(NamedTuple):
    file: str
    # Used for lines that do not give their own.
    session_id: str
    is_named_after_session: bool
    agent_id: str | None
    workflow_id: str | None
    home_id: int | None


def displayed(path: str) -> str:
    """A path as valid text, whatever bytes the file system allows in it."""
    return os.fsencode(path).decode("utf-8", "replace")


def meta_path(transcript: str) -> str:
    return transcript.removesuffix(".jsonl") + META_SUFFIX


def claude_home(path: str) -> str | None:
    """The Claude Code folder whose `projects` holds this path."""
    home, found, _ = (path + os.sep).rpartition(f"{os.sep}projects{os.sep}")
    return home if found else None


def locate(path: str) -> Location:
    file = displayed(path)
    *folders, name = file.split(os.sep)
    stem = name.partition(".jsonl")[0]
    agent_id = "model-calls" if name == COMPACTION_FILE else stem[6:] if stem.startswith("agent-") else None
    session_id, workflow_id = stem, None
    if agent_id and "subagents" in folders[-3:]:
        session_id = folders[folders.index("subagents", -3) - 1]
        workflow_id = folders[-1] if folders[-2] == "workflows" else None
    home = claude_home(path)
    is_named = agent_id is None and _UUID.fullmatch(stem) is not None
    return Location(file, session_id, is_named, agent_id, workflow_id, key(home) if home else None)
