"""Whatever happens to the files, the archive holds all that any load saw, once."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import sublens
from builders import Transcript

ARCHIVED = """
    select 'prompt', prompt_id, text from prompts
    union all select 'turn', message_id, output_tokens::text from turns
    union all select 'tool', tool_use_id, (is_error is not null)::text from tool_calls
    union all select 'delegation', tool_use_id, agent_type from delegations
    union all select 'run', agent_id, '' from agents
    union all select 'problem', file, problem from load_problems"""
which = st.integers(0, 50)


def scripts(home):
    """Two sessions and their subagents, as the client would write them in the end."""
    for text in ("Fix the cart", "カートを直して"):
        main = Transcript(home)
        for _ in range(2):
            main.user(text)
            main.reply(id=(response := f"msg_{main.lines[-1]['uuid']}"), stop=None, usage={"output_tokens": 1})
            main.reply(id=response, usage={"output_tokens": 50})
            child = main.delegate("Explore")
            child.result(child.tool("Grep"))
            yield child
        yield main


class Model:
    def __init__(self):
        self.rows, self.answered = {}, set()

    def see(self, content):
        for text in content.splitlines():
            try:
                line = json.loads(text)
            except ValueError:
                continue
            self._see_line(line, line["message"])

    def _see_line(self, line, message):
        if agent_id := line.get("agentId") or line.get("toolUseResult", {}).get("agentId"):
            self.rows["run", agent_id] = ""
        if line["type"] == "assistant":
            turn = "turn", message["id"]
            self.rows[turn] = max(self.rows.get(turn, 0), message["usage"]["output_tokens"])
        if isinstance(message["content"], str):
            if "agentId" not in line:
                self.rows["prompt", line["uuid"]] = message["content"]
        elif (block := message["content"][0])["type"] == "tool_result":
            self.answered.add(block["tool_use_id"])
        elif block["type"] == "tool_use":
            self.rows["tool", block["id"]] = None
            if block["name"] == "Agent":
                self.rows["delegation", block["id"]] = "Explore"

    def expected(self):
        return sorted(
            (kind, key, str(key in self.answered).lower() if kind == "tool" else str(value))
            for (kind, key), value in self.rows.items()
        )


class Files(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(prefix="sublens-test-"))
        self.home, self.model, self.places = self.root / "claude", Model(), 0
        # For each file, the bytes that its writer has yet to append.
        self.unwritten = {transcript.path: transcript.content() for transcript in scripts(self.home)}

    def pick(self, number):
        path = list(self.unwritten)[number % len(self.unwritten)]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch() if not path.exists() else None
        return path

    def elsewhere(self, path):
        self.places += 1
        target = self.home.joinpath("projects", f"place {self.places}", *path.relative_to(self.home).parts[2:])
        target.parent.mkdir(parents=True)
        return target

    @initialize(sizes=st.lists(st.integers(300, 3000), min_size=6, max_size=6))
    def begin(self, sizes):
        for number, size in enumerate(sizes):
            self.grow(number, size)
        self.load()

    @rule(number=which, size=st.integers(1, 3000))
    def grow(self, number, size):
        path = self.pick(number)
        with path.open("ab") as file:
            file.write(self.unwritten[path][:size])
        self.unwritten[path] = self.unwritten[path][size:]

    @rule(number=which, size=st.integers(1, 1500))
    def cut(self, number, size):
        path = self.pick(number)
        content = path.read_bytes()
        path.write_bytes(content[:-size])
        self.unwritten[path] = content[-size:] + self.unwritten[path]

    @rule(number=which, start=st.integers(0, 4), count=st.integers(1, 4))
    def rewrite_shorter(self, number, start, count):
        path = self.pick(number)
        *lines, unfinished = path.read_bytes().split(b"\n")
        del lines[start : start + count]
        path.write_bytes(b"\n".join([*lines, unfinished]))

    @rule(number=which)
    def move(self, number):
        path = self.pick(number)
        self.unwritten[path.rename(self.elsewhere(path))] = self.unwritten.pop(path)

    @rule(number=which)
    def copy(self, number):
        path = self.pick(number)
        self.unwritten[shutil.copy2(path, self.elsewhere(path))] = self.unwritten[path]

    @rule(number=which)
    def link(self, number):
        path = self.pick(number)
        self.elsewhere(path).symlink_to(path)

    @rule(number=which)
    def delete(self, number):
        path = self.pick(number)
        # A writer that goes on starts the file again with its next whole line.
        self.unwritten[path] = self.unwritten[path].partition(b"\n")[2]
        path.unlink()

    @rule()
    def load(self):
        for path in filter(Path.exists, self.unwritten):
            self.model.see(path.read_bytes())
        usage = sublens.load(db=self.root / "archive.duckdb")
        assert sorted(usage.sql(ARCHIVED).iter_rows()) == self.model.expected()

    def teardown(self):
        try:
            self.load()
        finally:
            shutil.rmtree(self.root)


@pytest.mark.parametrize("is_resumed", [False, True])
@pytest.mark.slow
def test_the_archive_matches_a_model_of_everything_ever_seen(is_resumed, request, monkeypatch):
    if is_resumed:
        request.getfixturevalue("in_small_pieces")

    def machine():
        files = Files()
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(files.home))
        return files

    plan = settings(
        max_examples=6,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=plan)
