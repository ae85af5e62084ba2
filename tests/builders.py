"""Writes small synthetic transcripts, a few lines at a time."""

import itertools
import json
import uuid
from datetime import UTC, datetime, timedelta

_numbers = itertools.count(1)


def new_uuid():
    return str(uuid.UUID(int=next(_numbers) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


class Clock:
    def __init__(self, start):
        self.now = datetime.fromisoformat(start).astimezone(UTC)

    def tick(self, seconds=1):
        self.now += timedelta(seconds=seconds)
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Transcript:
    """One file. Each method appends a line, a second after the one before, and `save` writes them all."""

    def __init__(self, home, *, at="2026-12-01T10:00:00Z", cwd="/home/dev/shop", version="2.1.358", session_id=None):
        self.session_id = session_id or new_uuid()
        self.path = home / "projects" / "-home-dev-shop" / f"{self.session_id}.jsonl"
        self.home, self.clock = home, Clock(at)
        self.common = {"sessionId": self.session_id, "cwd": cwd, "version": version, "entrypoint": "cli"}
        self.lines, self.children, self.meta = [], [], None

    def line(self, kind, **fields):
        parent = self.lines[-1].get("uuid") if self.lines else None
        record = {"parentUuid": parent, "type": kind, "uuid": new_uuid(), "timestamp": self.clock.tick()}
        self.lines.append(record | self.common | fields)
        return self.lines[-1]

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def command(self, name, body, arguments=""):
        self.user(
            f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n"
            f"<command-args>{arguments}</command-args>"
        )
        self.user([{"type": "text", "text": body}], isMeta=True)

    def attachment(self, kind, **fields):
        return self.line("attachment", attachment={"type": kind, **fields})

    def listing(self, descriptions, *, initial=True, removed=()):
        lines = [f"- {name}: {text} (Tools: All tools)" for name, text in descriptions.items()]
        return self.attachment(
            "agent_listing_delta",
            addedTypes=list(descriptions),
            addedLines=lines,
            removedTypes=list(removed),
            isInitial=initial,
        )

    def reply(self, *blocks, model="claude-sonnet-5-6", stop="end_turn", id=None, usage=(), **fields):
        """By default 100 tokens in and 10 out: $0.0003."""
        message = {
            "id": id or f"msg_{next(_numbers):024}",
            "model": model,
            "content": list(blocks) or [{"type": "text", "text": "Done."}],
            "stop_reason": stop,
            "usage": {"input_tokens": 100, "output_tokens": 10} | dict(usage),
        }
        return self.line("assistant", message=message, **fields)

    def tool(self, name, arguments=(), **reply):
        """A response that calls one tool. Returns the call's id."""
        call_id = f"toolu_{next(_numbers):024}"
        self.reply(
            {"type": "tool_use", "id": call_id, "name": name, "input": dict(arguments)}, stop="tool_use", **reply
        )
        return call_id

    def call(self, agent_type, task="Look at the cart.", *, tool="Agent", **arguments):
        given = {"subagent_type": agent_type} if agent_type else {}
        return self.tool(tool, {"description": "A task", "prompt": task} | given | arguments)

    def result(self, call_id, text="ok", details=None, *, error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text} | ({"is_error": True} if error else {})
        return self.user([block], **({"toolUseResult": details} if details else {}), **fields)

    def notify(self, agent_id, status="completed"):
        return self.user(
            f"<task-notification>\n<task-id>{agent_id}</task-id>\n<status>{status}</status>\n</task-notification>",
            origin={"kind": "task-notification"},
        )

    def subagent(self, task="Look at the cart.", *, agent_id=None, folder="subagents", meta=None):
        """A subagent's file in this session, opened with its task."""
        child = Transcript(self.home, session_id=self.session_id)
        child.agent_id = agent_id or f"a{next(_numbers):016x}"
        child.clock, child.meta = self.clock, meta
        child.common = self.common | {"isSidechain": True, "agentId": child.agent_id}
        child.path = child.path.with_suffix("") / folder / f"agent-{child.agent_id}.jsonl"
        if task is not None:
            child.user(task)
        self.children.append(child)
        return child

    def delegate(self, agent_type, task="Look at the cart.", **reply):
        """A whole run in the foreground: the call, the agent's one response, and the result."""
        call_id = self.call(agent_type, task)
        child = self.subagent(task, meta={"agentType": agent_type, "toolUseId": call_id})
        child.call_id = call_id
        child.reply(**reply)
        self.result(call_id, "Report.", {"status": "completed", "agentId": child.agent_id})
        return child

    def content(self):
        return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in self.lines).encode()

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.content())
        if self.meta:
            self.path.with_suffix(".meta.json").write_text(json.dumps(self.meta), encoding="utf-8")
        for child in self.children:
            child.save()
        return self
