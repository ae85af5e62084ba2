"""A model at work on one thread: its responses, its growing context and its ordinary tool calls."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from .billing import Bill, Tokens
from .prompts import Script
from .records import Record, Transcript, new_id, padding, text_block, usage_record
from .truth import Tally


class _Tool(NamedTuple):
    argument: str
    value: str
    output: str
    error: str
    error_rate: float
    longest_seconds: float


_TOOLS = {
    "Read": _Tool("file_path", "{cwd}/{file}", "1\tdef {stem}(rows):", "File does not exist.", 0.03, 0.2),
    "Grep": _Tool("pattern", "{stem}", "{file}\napp/routes.py", "Invalid pattern.", 0.01, 1),
    "Glob": _Tool("pattern", "**/*{stem}*", "{file}", "Directory does not exist.", 0.01, 0.5),
    "Edit": _Tool("file_path", "{cwd}/{file}", "Updated {file}", "String not found in file.", 0.08, 0.3),
    "Bash": _Tool("command", "make check T={stem}", "ok", "Exit code 1", 0.14, 70),
}


@dataclass
class Thread:
    rng: Random
    tally: Tally
    bill: Bill
    transcript: Transcript
    cwd: str
    model: str
    agent_name: str | None  # None on the main thread
    cached_tokens: int
    new_tokens: int
    result_bytes: int
    attribution: Record = field(default_factory=dict)
    last_message: Record = field(default_factory=dict)

    def respond(self, blocks: list[Record]) -> None:
        """Write one response, a line for each block, and bill it."""
        output = sum(self.rng.randint(70, 330 if block["type"] == "tool_use" else 700) for block in blocks)
        writes = (self.new_tokens, 0) if self.agent_name else (0, self.new_tokens)
        tokens = Tokens(self.rng.randint(2, 9), output, *writes, self.cached_tokens)
        tools = [block["name"] for block in blocks if block["type"] == "tool_use"]
        price = self.bill.add(self.model, tokens)
        self.tally.count_response(self.transcript.now.date(), self.agent_name, tokens, price, tools)
        self.cached_tokens += self.new_tokens
        self.new_tokens = output
        message_id = new_id(self.rng, "msg_")
        for block in blocks:
            seconds = output / len(blocks) / 60
            self.transcript.wait(seconds, seconds + 8)
            self.last_message = {
                "id": message_id,
                "role": "assistant",
                "model": self.model,
                "content": [block],
                "stop_reason": "tool_use" if tools else "end_turn",
                "usage": usage_record(tokens),
            }
            self.transcript.add("assistant", message=self.last_message, **self.attribution)

    def say(self, text: str) -> None:
        """End the turn with text."""
        self.respond([text_block(text)])

    def tool_use(self, name: str, arguments: Record) -> Record:
        """A content block that calls a tool."""
        return {"type": "tool_use", "id": new_id(self.rng, "toolu_"), "name": name, "input": arguments}

    def use_tool(self, names: tuple[str, ...], script: Script, tokens_per_result: int) -> None:
        """Call one of the ordinary tools among `names` and read its result."""
        name = self.rng.choice([name for name in names if name in _TOOLS])
        tool = _TOOLS[name]
        slots = {"cwd": self.cwd, "file": script.file, "stem": script.stem}
        block = self.tool_use(name, {tool.argument: tool.value.format(**slots)})
        self.respond([block])
        self.transcript.wait(0.02, tool.longest_seconds)
        if self.rng.random() < tool.error_rate:
            self.transcript.result(block["id"], tool.error, is_error=True)
            self.new_tokens += 40
        else:
            self.transcript.result(block["id"], tool.output.format(**slots) + padding(self.result_bytes))
            self.new_tokens += round(tokens_per_result * self.rng.uniform(0.5, 1.5))
