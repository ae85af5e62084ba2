"""The agent on trial, as a session started in some folder would see it."""

from pathlib import Path
from typing import Any, NamedTuple

from sublens.definitions import places
from sublens.definitions.definition import Definition, parse, read_content
from sublens.definitions.settings import (
    default_claude_home,
    json_or_none,
    listed,
    lookup,
    managed_folder,
    settings_files,
)
from sublens.definitions.tools import tool_entries
from sublens.errors import SublensError

Roster = dict[str, tuple[places.DefinitionFile, Definition]]


class Subject(NamedTuple):
    """The agent whose description varies."""

    agent_type: str
    description: str
    fields: dict[str, Any]
    file: places.DefinitionFile | None  # None where only the archive knows the agent

    def defined_with(self, description: str) -> dict[str, Any]:
        """The definition for the client. The agent never starts, so only what the model is shown is kept."""
        tools = {key: tool_entries(self.fields.get(key)) for key in ("tools", "disallowedTools")}
        shown = {key: [text for _, text in entries] for key, entries in tools.items() if entries}
        return {"description": description, "prompt": "This agent does not start.", **shown}


def roster(folder: Path) -> Roster:
    """The agents that load from files in a folder, by name."""
    files = [
        *places.managed_files(),
        *places.project_files(folder),
        *places.home_files(default_claude_home(), folder),
    ]
    agents: Roster = {}
    for file in files:
        try:
            definition = parse(read_content(file.path), file)
        except OSError:  # the client skips it too
            continue
        if definition:
            agents.setdefault(definition.agent_type, (file, definition))
    return agents


def check_settings(agent_type: str, folder: Path) -> None:
    """Refuses settings that would hide the agent, or let hooks run. The client reports neither."""
    for path in settings_files(default_claude_home(), folder):
        settings = json_or_none(path)
        for rule in listed(lookup(settings, "permissions", "deny")):
            if rule in (f"Agent({agent_type})", f"Task({agent_type})", "Agent", "Task"):
                raise SublensError(f"{agent_type!r} is hidden by {rule} under permissions.deny in {path}.")
        if path.is_relative_to(managed_folder()) and lookup(settings, "disableAllHooks") is False:
            raise SublensError(f"{path} keeps hooks switched on, so a trial could run them.")
