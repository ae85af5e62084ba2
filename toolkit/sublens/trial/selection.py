"""Finds the agent on trial, and chooses prompts for it from the archive."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import polars as pl

from sublens.analysis.missed import missed_among, neighbours_among
from sublens.analysis.resemblance import LATEST_DESCRIPTIONS, MAIN_THREAD, read_resemblance
from sublens.analysis.scope import Scope
from sublens.errors import SublensError
from sublens.text import did_you_mean
from sublens.trial.prompt_file import TrialPrompt
from sublens.trial.subject import Subject, roster
from sublens.trial.wording import stands_alone, without_naming

_QUIET_SHARE = 1 / 3
_CLEARLY_FARTHER = 0.6

# A session from a bundle has no folder, so a teammate's words are never sent.
_USABLE = """
    with firsts as (
        select arg_min(prompt_id, sent_at) as prompt_id from archive.main.prompts where not is_local group by session_id
    )
    select prompt_id, p.text, s.folder, s.project, prompt_id in (from firsts) as is_first
    from prompts p join archive.main.sessions s using (session_id)
    where s.folder is not null and p.text is not null and p.command is null
      and not p.is_text_cut and not p.is_scripted and p.is_plan_mode is not true"""
_CHOSEN = """
    select prompt_id from delegations
    where agent_type = $agent and caller_run_id is null and "trigger" in ('auto', 'requested')
    order by called_at desc, prompt_id"""
_NAMING = "select distinct prompt_id from offers where told_by in ('mention', 'named')"
_WAS_SEEN = "from _facts.names where agent_type = $agent"
_FOLDERS = """
    select folder, project from sessions where folder is not null group by all order by max(started_at) desc, folder"""


def find_subject(scope: Scope, agent_type: str, folder: Path | None) -> tuple[Subject, Path]:
    """The agent, and the folder that it loads in: the one given, else this one, else the latest project's."""
    folders = [folder] if folder else [Path.cwd(), *map(Path, scope.sql(_FOLDERS)["folder"])]
    known = set[str]()
    for place in filter(os.path.isdir, folders):
        agents = roster(place)
        if agent_type in agents:
            file, definition = agents[agent_type]
            return Subject(agent_type, definition.description, definition.fields, file), place
        known |= agents.keys()
    archived = replace(scope, agent_type=()).sql(LATEST_DESCRIPTIONS)
    for row in archived.filter(agent_type=agent_type).iter_rows(named=True):
        if row["is_built_in"]:
            raise SublensError(f"{agent_type!r} comes with Claude Code, so it has no description to edit.")
        return Subject(agent_type, row["description"], {}, None), folders[0]
    known.update(archived.filter(is_built_in=False)["agent_type"])
    raise SublensError(f"No agent {agent_type!r} is defined. {did_you_mean(agent_type, known)}")


def choose_prompts(scope: Scope, subject: Subject, limit: int) -> list[TrialPrompt]:
    """Two thirds where the agent should trigger, taken in turn from each source, and one third where not."""
    scope, agent = replace(scope, agent_type=()), subject.agent_type
    usable = _usable_prompts(scope, subject)
    if not usable or scope.sql(_WAS_SEEN, agent=agent).is_empty():
        return []
    naming, taken = set(scope.sql(_NAMING)["prompt_id"]), set[str]()

    def prompts(source: str, rows: pl.DataFrame) -> Iterator[TrialPrompt]:
        for prompt_id in rows["prompt_id"]:
            # Where a prompt still names an agent, no description decides.
            if prompt_id not in usable or (source != "named" and prompt_id in naming):
                continue
            text, folder, is_first = usable[prompt_id]
            sent = without_naming(text, agent) if source == "named" else text.strip()
            if sent and sent not in taken and stands_alone(sent, is_first):
                taken.add(sent)
                yield TrialPrompt(sent, source != "neighbour", source, folder, prompt_id)

    its_own = replace(scope, agent_type=(agent,))
    found = read_resemblance(its_own, (agent,), only_alike=False)
    misses, near = missed_among(its_own, found), neighbours_among(its_own, found)
    # The nearest prompts that no agent took are often misses after all, and would punish a good description.
    is_clear = pl.col("similarity") <= pl.col("similarity").max() * _CLEARLY_FARTHER
    quiet_count = round(limit * _QUIET_SHARE)
    wanted = _in_turn(
        limit - quiet_count,
        prompts("chosen", scope.sql(_CHOSEN, agent=agent)),
        prompts("named", misses.filter(reason="named")),
        prompts("missed", misses.filter(reason="similar")),
    )
    return wanted + _in_turn(
        quiet_count,
        prompts("neighbour", near.filter(pl.col("taken_by") != MAIN_THREAD)),
        prompts("neighbour", near.filter(is_clear, taken_by=MAIN_THREAD)),
    )


def _in_turn(count: int, *sources: Iterator[TrialPrompt]) -> list[TrialPrompt]:
    return list(islice(filter(None, chain.from_iterable(zip_longest(*sources))), count))


def _usable_prompts(scope: Scope, subject: Subject) -> dict[str, tuple[str, str | None, bool]]:
    """By id: the text, the folder to run in if it is still there, and whether it opened its session."""
    file = subject.file
    # None for a folder that is gone.
    loads_subject = {
        (folder, project): _loads(Path(folder), subject) if os.path.isdir(folder) else None
        for folder, project in scope.sql(_FOLDERS).iter_rows()
    }
    own_projects = {project for (_, project), loads in loads_subject.items() if loads}
    is_everywhere = file is None or file.scope != "project"
    usable = {}
    for prompt_id, text, folder, project, is_first in scope.sql(_USABLE).iter_rows():
        loads = loads_subject.get((folder, project))
        if loads or (loads is None and (is_everywhere or project in own_projects)):
            usable[prompt_id] = (text, folder if loads else None, is_first)
    return usable


def _loads(folder: Path, subject: Subject) -> bool:
    """Another project's agent of the same name is another agent. A worktree's equal copy is not."""
    if subject.file is None:
        return True
    found = roster(folder).get(subject.agent_type)
    return found is not None and found[1].description == subject.description
