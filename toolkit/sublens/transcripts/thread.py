"""What the parser remembers about a conversation while it reads on."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from sublens.transcripts.keys import key, thread_key
from sublens.transcripts.records import Record
from sublens.transcripts.repair import decode_part
from sublens.transcripts.rows import COPIED_SESSION, Link, Rows, ToolCall, Turn
from sublens.transcripts.words import name_row

LABEL_LIMIT = 200
_any = msgspec.json.Decoder()


class ThreadState(Struct, omit_defaults=True):
    """Saved with a file's cursor, so that an append is read alone. It must hold no user's text."""

    session_id: str
    agent_id: str | None
    thread_id: int
    # The conversation that the model saw. It differs from the thread for history copied under its old id.
    context_id: int
    base_rank: int
    # Lines dated before the file was opened were copied into it.
    opened_at: datetime | None = None
    prompt_id: str | None = None
    prompt_at: datetime | None = None
    earlier_prompt_id: str | None = None
    is_answered: bool = True
    is_plan_mode: bool = False
    is_next_command_local: bool = False
    command: str | None = None
    awaits_local_output: bool = False
    has_task: bool = False
    has_type: bool = False
    repeats_ids: bool = False
    # A fork opens with a copy of the call that made it, and a made-up result.
    is_replaying: bool = False
    outcome: str = "unfinished"
    last_at: datetime | None = None
    turn: Turn | None = None
    open_calls: dict[str, ToolCall] = {}
    instruction_reads: dict[str, str] = {}
    notices: dict[str, tuple[str, int]] = {}
    compaction_model: str | None = None
    offered: dict[str, str] = {}
    has_full_listing: bool = False

    def copy_rank(self, record: Record) -> int:
        opened_at, at = self.opened_at, record.timestamp
        if record.forked_from or record.session_kind == "bg" or (opened_at and at and at < opened_at):
            return max(self.base_rank, COPIED_SESSION)
        return self.base_rank

    def child_id(self, agent_id: str) -> int:
        return thread_key(self.session_id, agent_id)

    def task_id(self, task: str) -> int:
        return key(f"{self.session_id} {task.strip()}")


def add_link(rows: Rows, thread_id: int, tool_use_id: str) -> None:
    rows.links.append(Link(key(f"{thread_id} {tool_use_id}"), thread_id, tool_use_id))


def add_name(rows: Rows, agent_type: str | None) -> None:
    if agent_type and agent_type not in rows.names:
        rows.names[agent_type] = name_row(agent_type)


def text_of(raw: msgspec.Raw) -> str:
    """The text in a field that comes as a string, a list of blocks or an object."""
    return _text(decode_part(_any, raw)) if raw else ""


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("content") or value.get("file"))
    return ""
