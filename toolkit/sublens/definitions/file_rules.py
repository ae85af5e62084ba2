"""The findings that one file shows by itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from sublens.definitions.definition import Reading, plugin_description
from sublens.definitions.findings import Finding, Severity
from sublens.definitions.frontmatter import Frontmatter
from sublens.definitions.places import DefinitionFile
from sublens.definitions.tools import (
    MAIN_THREAD_TOOLS,
    REMOVED_TOOLS,
    SUBAGENT_TOOLS,
    may_resolve,
    tool_entries,
)

# fmt: off
_KEYS = (
    "name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills",
    "mcpServers", "hooks", "memory", "background", "isolation", "effort", "omitClaudeMd", "color",
    "initialPrompt", "experimental",
)
# fmt: on
_ONLY_IN_PLUGINS = ("when_to_use", "when-to-use")
_IGNORED_IN_PLUGINS = ("hooks", "mcpServers", "permissionMode")
_MODEL_ALIASES = ("inherit", "default", "best", "haiku", "sonnet", "opus", "opusplan", "fable")


class _Fault(NamedTuple):
    line: int
    severity: Severity
    kind: str
    message: str
    fix: str


def file_findings(file: DefinitionFile, content: bytes, reading: Reading) -> list[Finding]:
    """What the client will silently do with a file, whatever other files there are."""
    return [Finding(str(file.path), *fault) for fault in _faults(file, content, reading)]


def _faults(file: DefinitionFile, content: bytes, reading: Reading) -> Iterator[_Fault]:
    frontmatter, problem = reading.frontmatter, reading.problem
    in_plugin = file.scope == "plugin"
    is_document = _is_document(file, content)
    if reading.definition is None:
        if problem and not is_document:
            yield _Fault(problem.line, "error", "skipped", f"The file is skipped: {problem}.", problem.fix)
            yield from (fault for fault in _keys(frontmatter, in_plugin) if fault.kind == "misspelt-key")
        return
    name = reading.definition.agent_type
    if is_document:
        message = f"A plugin loads every .md file among its agents, so this is offered as {name!r}."
        yield _Fault(1, "warning", "not-an-agent", message, "Move it out of the agents folder.")
    elif problem:
        message = f"It loads as {name!r} with no description and all tools: {problem}."
        yield _Fault(problem.line, "error", "frontmatter-ignored", message, problem.fix)
    else:
        if content.startswith(b"\xef\xbb\xbf"):
            message = "It starts with a byte order mark. Clients up to at least 2.1.229 skip such a file."
            yield _Fault(1, "note", "older-clients", message, "Save it as UTF-8 without a BOM.")
        rules: list[Callable[[Frontmatter], Iterator[_Fault]]] = [_text, _tools, _unknown_tools, _model]
        for rule in (*rules, _plugin_fields if in_plugin else _permission_mode):
            yield from rule(frontmatter)
        yield from _keys(frontmatter, in_plugin)


def _is_document(file: DefinitionFile, content: bytes) -> bool:
    """A README, CHANGELOG or the like, which nobody meant to be an agent."""
    stem = file.path.name.partition(".")[0]
    named_so = stem.lower().startswith("readme") or stem.isupper()
    return named_so and not re.search(rb"^name:", content[:200], re.MULTILINE)


def _text(frontmatter: Frontmatter) -> Iterator[_Fault]:
    line = frontmatter.line_of("description")
    if comment := next((key.comment for key in frontmatter.keys if key.line == line), ""):
        message = f"The description is cut at #. The model never sees {_short(comment)!r}."
        yield _Fault(line, "warning", "cut-description", message, "Put the description in quotes.")
    if frontmatter.early_end:
        message = "The client ends the frontmatter at this ---, and reads no field after it."
        fix = "Remove the --- from the value, or put the closing --- at the start of its own line."
        yield _Fault(frontmatter.early_end, "warning", "cut-frontmatter", message, fix)
    if "\ufffd" in str(frontmatter.fields.get("description")):
        message = "The description holds bytes that are not UTF-8, so the model sees it garbled."
        yield _Fault(line, "warning", "garbled", message, "Save the file as UTF-8.")


def _keys(frontmatter: Frontmatter, in_plugin: bool) -> Iterator[_Fault]:
    last_lines = {key.name: key.line for key in frontmatter.keys}
    for name, line, _ in frontmatter.keys:
        if line != last_lines[name]:
            message = f"{_short(name)!r} is set again on line {last_lines[name]}, and that value wins."
            yield _Fault(line, "warning", "repeated-key", message, "Keep one of the two.")
        elif name not in _KEYS and not (in_plugin and name in _ONLY_IN_PLUGINS):
            message = f"The key {_short(name)!r} is ignored."
            # `allowed-tools` is what skills call it, and is spelt most like its opposite.
            if meant := "tools" if _squashed(name) == "allowedtools" else _nearest(name, _KEYS):
                yield _Fault(line, "warning", "misspelt-key", message, f"Write {meant!r}.")
            else:
                fix = "Remove it, unless another program reads it."
                yield _Fault(line, "note", "unknown-key", message, fix)


def _tools(frontmatter: Frontmatter) -> Iterator[_Fault]:
    fields, line = frontmatter.fields, frontmatter.line_of("tools")
    wanted = [tool for tool, _ in tool_entries(fields.get("tools"))]
    removed = set()
    for tool, text in tool_entries(fields.get("disallowedTools")):
        removed.add(tool)
        if "(" in text and tool != "Agent":
            message = f"{_short(text)!r} in disallowedTools removes all of {_short(tool)}."
            fix = "To refuse only some uses, move the rule to permissions.deny in the settings."
            yield _Fault(frontmatter.line_of("disallowedTools"), "warning", "tool-removed", message, fix)
    if "tools" in fields and not wanted:
        effect = "runs with none, yet is" if fields["tools"] == [] else "is"
        message = f"`tools` names no tool, so the agent {effect} offered to the model as having all tools."
        fix = "List them, as in `tools: Read, Grep`, or remove the key to give it all."
        yield _Fault(line, "warning", "empty-tools", message, fix)
    given = wanted + (["Read", "Write", "Edit"] if fields.get("memory") else [])
    if wanted and not any(may_resolve(tool) and tool not in removed for tool in given):
        message = f"The agent cannot start: none of its tools resolves ({_short(', '.join(wanted))})."
        fix = "Name a tool that subagents have and that is not in disallowedTools, or remove `tools`."
        yield _Fault(line, "error", "no-tools", message, fix)


def _unknown_tools(frontmatter: Frontmatter) -> Iterator[_Fault]:
    for key in ("tools", "disallowedTools"):
        line = frontmatter.line_of(key)
        names = dict.fromkeys(tool for tool, _ in tool_entries(frontmatter.fields.get(key)))
        unknown = [name for name in names if not may_resolve(name) and name not in MAIN_THREAD_TOOLS]
        if key == "tools" and (gone := [name for name in unknown if name in REMOVED_TOOLS]):
            message = f"The client no longer has {', '.join(gone)}."
            fix = "Use " + ", ".join(f"{REMOVED_TOOLS[name]} for {name}" for name in gone) + "."
            yield _Fault(line, "note", "removed-tool", message, fix)
        if wrong := [name for name in unknown if name not in REMOVED_TOOLS]:
            message = f"Ignored in {key}, as no tool has such a name: {_short(', '.join(wrong))}."
            meant = {name: _nearest(name, SUBAGENT_TOOLS) for name in wrong[:10]}
            fixes = [f"Write {tool} for {name}." for name, tool in meant.items() if tool]
            if not all(meant.values()):
                fixes.append("Write an MCP server as mcp__SERVER and an agent as Agent(NAME), or remove it.")
            yield _Fault(line, "warning", "unknown-tool", message, " ".join(fixes))


def _model(frontmatter: Frontmatter) -> Iterator[_Fault]:
    model = str(frontmatter.fields.get("model") or "inherit").strip().lower()
    if model.removesuffix("[1m]") not in _MODEL_ALIASES and not re.search("claude|^arn:", model):
        message = f"The model {_short(model)!r} is no Claude model or alias. It works only through a gateway."
        meant = _nearest(model, _MODEL_ALIASES)
        fix = f"Write {meant!r}." if meant else "Use haiku, sonnet, opus, inherit or a full model id."
        yield _Fault(frontmatter.line_of("model"), "warning", "unknown-model", message, fix)


def _plugin_fields(frontmatter: Frontmatter) -> Iterator[_Fault]:
    if not plugin_description(frontmatter.fields):
        message = "It has no description in text, so the model is told only which plugin it comes from."
        fix = "Add `description:` and say when to use the agent."
        yield _Fault(frontmatter.line_of("description"), "warning", "no-description", message, fix)
    for key in _IGNORED_IN_PLUGINS:
        if key in frontmatter.fields:
            fix = "Remove it, or copy the agent to .claude/agents, where it applies."
            message = f"A plugin's agent cannot set {key}, so it is ignored."
            yield _Fault(frontmatter.line_of(key), "warning", "ignored-field", message, fix)


def _permission_mode(frontmatter: Frontmatter) -> Iterator[_Fault]:
    if frontmatter.fields.get("permissionMode") == "bypassPermissions":
        message = "`permissionMode: bypassPermissions` has no effect from client 2.1.267."
        fix = "Allow what the agent needs under permissions.allow in the settings."
        yield _Fault(frontmatter.line_of("permissionMode"), "warning", "ignored-field", message, fix)


def _nearest(word: str, known: Iterable[str]) -> str | None:
    by_squashed = {_squashed(name): name for name in known}
    close = get_close_matches(_squashed(word[:60]), by_squashed, n=1, cutoff=0.75)
    return by_squashed[close[0]] if close else None


def _squashed(word: str) -> str:
    return re.sub(r"[-_\s]", "", word.lower())


def _short(text: str) -> str:
    return text if len(text) <= 100 else text[:99] + "…"
