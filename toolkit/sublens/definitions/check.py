"""Tells what Claude Code will silently do with a folder's agent definitions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sublens.definitions.definition import read, read_content
from sublens.definitions.file_rules import file_findings
from sublens.definitions.findings import Agent, CheckResult, Finding
from sublens.definitions.frontmatter import Frontmatter
from sublens.definitions.places import DefinitionFile
from sublens.definitions.settings import default_claude_home, deny_rules, read_json, settings_files
from sublens.definitions.survey import Group, survey
from sublens.definitions.tokens import estimate_tokens
from sublens.errors import SublensError

TOKEN_BUDGET = 15_000
_BUILT_IN = ("Explore", "Plan", "general-purpose", "claude", "statusline-setup", "claude-code-guide")


class _Loaded(NamedTuple):
    agent: Agent
    frontmatter: Frontmatter


def check_definitions(folder: str | Path = ".", claude_home: str | Path | None = None) -> CheckResult:
    """Which agents Claude Code will load from a folder, and what it will silently skip, cut or ignore.

    `folder` is a project, a plugin, or any folder of definitions or plugins. A project is checked together
    with the managed, user and plugin agents that load beside its own. `claude_home` holds the user's agents
    and settings; it defaults to `CLAUDE_CONFIG_DIR`, else `~/.claude`.

    >>> result = check_definitions("~/src/shop")
    >>> result.ok, [agent.name for agent in result.agents], result.findings
    """
    top, home = (
        Path(os.path.abspath(os.path.expanduser(path))) for path in (folder, claude_home or default_claude_home())
    )
    if not os.path.isdir(top):
        raise SublensError(f"{folder} is not a folder. Give a project, a plugin or a folder of definitions.")
    if not os.access(top, os.R_OK | os.X_OK):
        raise SublensError(f"You have no permission to read {folder}.")
    groups = survey(top, home)
    agents: list[Agent] = []
    findings: list[Finding] = []
    for group in groups:
        agents += _check_group(group, home, findings)
    return CheckResult(
        file_count=sum(len(group.files) + len(group.misnamed) for group in groups),
        agents=sorted(agents, key=lambda agent: agent.name.lower()),
        findings=sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line)),
    )


def _check_group(group: Group, claude_home: Path, findings: list[Finding]) -> list[Agent]:
    """Adds a group's findings, and returns the agents that it offers."""
    for path in group.misnamed:
        message = "The file is skipped: its name does not end in .md, in lower case."
        findings.append(Finding(str(path), 1, "error", "skipped", message, f"Rename it to {path.stem}.md."))
    winners: dict[str, _Loaded] = {}
    seen = set()
    for file in group.files:
        # A link and its target are one file, which cannot shadow itself.
        if (identity := (os.path.realpath(file.path), file.prefix)) in seen:
            continue
        seen.add(identity)
        if loaded := _load(file, findings):
            winner = winners.setdefault(loaded.agent.name, loaded)
            findings.extend(_name_findings(loaded, winner))
    denials = _denials(settings_files(claude_home, group.project), findings)
    offered = []
    for name, loaded in winners.items():
        rules = (f"Agent({name})", f"Task({name})", "Agent", "Task")
        if rule := next((rule for rule in rules if rule in denials), None):
            message = f"{name!r} is hidden from the model by {rule} under permissions.deny."
            fix = f"To use it, remove that rule from {denials[rule]}."
            line = loaded.frontmatter.line_of("name")
            findings.append(Finding(loaded.agent.file, line, "warning", "denied", message, fix))
        else:
            offered.append(loaded)
    findings.extend(_budget_findings(offered))
    return [loaded.agent for loaded in offered]


def _load(file: DefinitionFile, findings: list[Finding]) -> _Loaded | None:
    try:
        content = read_content(file.path)
    except OSError as error:
        message = f"The file is skipped: it cannot be read ({error.strerror})."
        findings.append(Finding(str(file.path), 1, "error", "skipped", message, "Make it readable."))
        return None
    reading = read(content, file)
    findings += file_findings(file, content, reading)
    if not reading.definition:
        return None
    name, description = reading.definition.agent_type, reading.definition.description
    agent = Agent(name, description, file.scope, str(file.path), estimate_tokens(f"{name}: {description}"))
    return _Loaded(agent, reading.frontmatter)


def _name_findings(loaded: _Loaded, winner: _Loaded) -> Iterator[Finding]:
    agent, line = loaded.agent, loaded.frontmatter.line_of("name")
    if loaded is winner:
        if agent.name in _BUILT_IN:
            message = f"It replaces the built-in agent {agent.name}."
            yield Finding(agent.file, line, "note", "replaces-built-in", message, "Rename it to keep both.")
    elif agent.scope == winner.agent.scope and _owner(agent) == _owner(winner.agent):
        message = f"{winner.agent.file} is also named {agent.name!r}, and only one of the two loads."
        yield Finding(agent.file, line, "error", "duplicate", message, "Rename or delete one of them.")
    else:
        message = f"{agent.name!r} is shadowed by the {winner.agent.scope} agent in {winner.agent.file}."
        yield Finding(agent.file, line, "warning", "shadowed", message, "Rename one of them to have both.")


def _owner(agent: Agent) -> Path | None:
    """The `.claude` folder that an agent is in. A subfolder may override its repository's on purpose."""
    return next((parent for parent in Path(agent.file).parents if parent.name == ".claude"), None)


def _denials(paths: list[Path], findings: list[Finding]) -> dict[str, Path]:
    """Each rule under `permissions.deny`, and the settings file that holds it."""
    denials: dict[str, Path] = {}
    for path in paths:
        try:
            rules = deny_rules(read_json(path))
        except SublensError as error:
            message = f"{error}. Its deny rules and plugins are left out of this check."
            line = getattr(error.__cause__, "lineno", 1)
            findings.append(Finding(str(path), line, "warning", "bad-settings", message, "Make it valid JSON."))
        else:
            denials |= dict.fromkeys(rules, path)
    return denials


def _budget_findings(offered: list[_Loaded]) -> Iterator[Finding]:
    if (total := sum(loaded.agent.estimated_tokens for loaded in offered)) > TOKEN_BUDGET:
        longest, frontmatter = max(offered, key=lambda loaded: loaded.agent.estimated_tokens)
        yield Finding(
            longest.file,
            frontmatter.line_of("description"),
            "warning",
            "over-budget",
            f"The descriptions that load together take an estimated {total:,} tokens in every request,"
            f" past the client's budget of {TOKEN_BUDGET:,}.",
            f"Remove unused agents, or shorten the longest: this one, at about {longest.estimated_tokens:,}.",
        )
