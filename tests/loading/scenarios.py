"""Lets all the scenarios of a test module share one load.

A scenario writes its transcripts, yields, and then asserts on the rows of its own sessions.
"""

import copy
import sys
from functools import cache

import pytest

import sublens
from builders import Transcript, new_uuid
from conftest import isolate

# The column that puts each table's rows in order.
ORDER = {
    "sessions": "started_at",
    "prompts": "sent_at",
    "turns": "started_at, kind desc",
    "tool_calls": "called_at, tool_use_id",
    "agents": "started_at, agent_id",
    "delegations": "called_at, tool_use_id",
    "offers": "sent_at, agent_type",
    "load_problems": "file, line, problem",
}
KEYS = {
    "sessions": "session_id",
    "prompts": "prompt_id",
    "turns": "turn_id",
    "tool_calls": "tool_use_id",
    "agents": "run_id",
    "delegations": "tool_use_id",
    "models": "model",
    "descriptions": "description_id",
    "offers": "prompt_id, agent_type",
}


class Case:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.transcripts, self.session_ids = [], set()
        self.usage = self.table = None

    def session(self, *, saved=True, **options):
        """A main transcript, which is saved with its subagents' when the scenario yields."""
        transcript = Transcript(self.home, **options)
        self.session_ids.add(transcript.session_id)
        if saved:
            self.transcripts.append(transcript)
        return transcript

    def copy(self, original, *, keeps_id=False, **marks):
        """A later session that opens with the original's history."""
        later = self.session(version=original.common["version"])
        later.clock = original.clock
        marks |= {} if keeps_id else {"sessionId": later.session_id}
        later.lines = [copy.deepcopy(line) | marks for line in original.lines]
        return later

    def write(self, transcript, content):
        """Saves a transcript as these bytes in place of its lines."""
        transcript.content = lambda: content

    def rows(self, table, columns):
        """The scenario's rows in order of time: tuples, or plain values for one column."""
        names = columns.split()
        own = [
            row
            for row in self.table(table)
            if row.get("session_id") in self.session_ids
            or any(session_id in row.get("file", "") for session_id in self.session_ids)
        ]
        return [tuple(row[name] for name in names) if names[1:] else row[columns] for row in own]


def scenario(steps=None, *, each=((),)):
    """Makes a test of a generator. With `each`, one test for each tuple of further arguments."""
    if steps is None:
        return lambda steps: scenario(steps, each=each)
    vars(sys.modules[steps.__module__]).setdefault("SCENARIOS", []).append((steps, each))

    def test(loaded, number):
        run = loaded[steps, number]
        if isinstance(run, Exception):
            raise run
        assert next(run, "ended") == "ended"

    labels = [str(arguments[0])[:60] if arguments else "once" for arguments in each]
    return pytest.mark.parametrize("number", range(len(each)), ids=labels)(test)


def write_scenarios(module, home, folder):
    """Runs each scenario up to its yield. Returns the cases, and the paused scenarios by function and number."""
    runs, cases = {}, []
    for steps, each in module.SCENARIOS:
        for number, arguments in enumerate(each):
            cases.append(Case(home, folder / new_uuid()))
            runs[steps, number] = steps(cases[-1], *arguments)
            try:
                next(runs[steps, number])
            except Exception as error:  # Only its own test should fail.
                runs[steps, number] = error
            for transcript in cases[-1].transcripts:
                transcript.save()
    return cases, runs


def load_scenarios(module, folder):
    with pytest.MonkeyPatch.context() as patch:
        cases, runs = write_scenarios(module, isolate(patch, folder / "home") / ".claude", folder)
        usage = sublens.load(db=folder / "scenarios.duckdb")
    table = cache(lambda name: usage.sql(f"from {name} order by {ORDER[name]}").to_dicts())
    for case in cases:
        case.usage, case.table = usage, table
    assert repeated_keys(usage) == []
    return runs


def repeated_keys(usage):
    """The tables in which some key is on two rows."""
    checks = (f"select '{table}' from {table} group by {key} having count(*) > 1" for table, key in KEYS.items())
    return usage.sql(" union ".join(checks)).to_series().to_list()
