"""Text that could tell the model to use an agent, kept as name-shaped words."""

import re

from sublens.transcripts.keys import key
from sublens.transcripts.records import Record
from sublens.transcripts.rows import Passage, Rows, Text
from sublens.transcripts.thread import ThreadState
from sublens.transcripts.words import scan

_INSTRUCTION_FILE = re.compile(
    r"(?:^|/)(?:CLAUDE|CLAUDE\.local|AGENTS|SKILL)\.md$"
    # Agent definitions name agents without asking for them, and a worktree is ordinary source.
    r"|/\.claude/(?!agents/|worktrees/)(?!.*/agents/).*\.md$"
    r"|/(?:commands|skills|rules|prompts)/.*\.md$"
)
_SCANS_KEPT = 20_000
# CLAUDE.md and the bodies of commands come again in session after session.
_scans: dict[int, tuple[list[int], list[str]]] = {}


def add_passage(rows: Rows, thread: ThreadState, record: Record, kind: str, source: str | None, text: str) -> None:
    text_id = key(text)
    if text_id not in _scans:
        if len(_scans) >= _SCANS_KEPT:
            _scans.clear()
        _scans[text_id] = scan(text)
    words, phrases = _scans[text_id]
    if words or phrases:
        rows.texts[text_id] = Text(text_id, words)
        # Nothing of the text goes into this key, since it is exported.
        passage_id = key(f"{thread.context_id} {record.uuid} {kind} {source}")
        rows.passages.append(
            Passage(
                passage_id,
                thread.context_id,
                thread.prompt_id,
                record.timestamp,
                kind,
                source,
                text_id,
                phrases or None,
            )
        )


def add_plan_mode(rows: Rows, thread: ThreadState, record: Record) -> None:
    thread.is_plan_mode = True
    passage_id = key(f"{thread.context_id} {record.uuid} plan_mode")
    rows.passages.append(Passage(passage_id, thread.context_id, thread.prompt_id, record.timestamp, "plan_mode"))


def file_name(path: str) -> str:
    """The last part of a path from any system, with its folder where the name alone says nothing."""
    parts = path.replace("\\", "/").split("/")
    return "/".join(parts[-2:]) if parts[-1] == "SKILL.md" else parts[-1]


def instruction_file_name(path: str) -> str | None:
    return file_name(path) if _INSTRUCTION_FILE.search(path.replace("\\", "/")) else None
