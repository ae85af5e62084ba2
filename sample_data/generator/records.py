"""Spells transcript lines as the client does, keeping only the fields that a reader needs."""

from datetime import datetime, timedelta
from random import Random
from typing import Any
from uuid import UUID

import msgspec

from .billing import Tokens

Record = dict[str, Any]

_CODE = "".join(
    f'{line}\tdef step_{line}(rows, limit={line * 7 % 90}):\n\treturn [r["id"] for r in rows[:limit] if r]\n'
    for line in range(1, 500)
)


def padding(size: int) -> str:
    """Code-like text of `size` bytes."""
    laps, rest = divmod(size, len(_CODE))
    return _CODE * laps + _CODE[:rest]


def new_uuid(rng: Random) -> str:
    """A random UUID that follows from the seed."""
    return str(UUID(int=rng.getrandbits(128), version=4))


def new_id(rng: Random, prefix: str) -> str:
    """A message, tool use or agent id."""
    return f"{prefix}{rng.getrandbits(64):016x}"


def text_block(text: str) -> Record:
    """A content block of plain text."""
    return {"type": "text", "text": text}


def usage_record(tokens: Tokens) -> Record:
    """A response's `usage`. A cache write with no split lasts five minutes."""
    usage: Record = {
        "input_tokens": tokens.input,
        "cache_creation_input_tokens": tokens.cache_write_5m + tokens.cache_write_1h,
        "cache_read_input_tokens": tokens.cache_read,
        "output_tokens": tokens.output,
    }
    if tokens.cache_write_1h:
        usage["cache_creation"] = {
            "ephemeral_5m_input_tokens": tokens.cache_write_5m,
            "ephemeral_1h_input_tokens": tokens.cache_write_1h,
        }
    return usage


class Transcript:
    """One file of a session: the main thread, or an agent's run."""

    def __init__(self, rng: Random, session_id: str, now: datetime, agent_id: str | None = None) -> None:
        self.now = now
        self.last_uuid: str | None = None
        self._rng = rng
        self._lines: list[Record] = []
        self._owner: Record = {"sessionId": session_id}
        if agent_id:
            self._owner |= {"isSidechain": True, "agentId": agent_id}

    def wait(self, shortest: float, longest: float) -> None:
        """Move the clock on by a number of seconds, more often near the shortest."""
        fraction = self._rng.random() * self._rng.random()
        self.now += timedelta(milliseconds=round(1000 * (shortest + (longest - shortest) * fraction)))

    def add_unchained(self, record: Record) -> None:
        """Write a record that is no part of the conversation."""
        self._lines.append(record)

    def add(self, kind: str, **fields: Any) -> None:
        """Write the next line of the conversation."""
        uuid = new_uuid(self._rng)
        timestamp = self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        chain = {"uuid": uuid, "parentUuid": self.last_uuid, "timestamp": timestamp}
        self._lines.append({"type": kind, **fields, **chain, **self._owner})
        self.last_uuid = uuid

    def user(self, content: str | list[Record], **fields: Any) -> None:
        """Write a user line."""
        self.add("user", message={"role": "user", "content": content}, **fields)

    def attach(self, kind: str, **fields: Any) -> None:
        """Write an attachment."""
        self.add("attachment", attachment={"type": kind, **fields})

    def result(self, call_id: str, content: str | list[Record], is_error: bool = False, **fields: Any) -> None:
        """Write a tool's result."""
        block: Record = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        self.user([block | {"is_error": True} if is_error else block], **fields)

    def encode(self) -> bytes:
        """The file's bytes."""
        return msgspec.json.Encoder().encode_lines(self._lines)
