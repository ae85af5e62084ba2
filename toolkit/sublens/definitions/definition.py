"""Turns one file into the agent that the client makes of it."""

import json
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from sublens.definitions.frontmatter import Frontmatter, Unloadable, read_frontmatter
from sublens.definitions.places import DefinitionFile
from sublens.definitions.settings import lookup

# The client's own limits.
MAX_FILE_BYTES = 1024 * 1024
MAX_NAME_LENGTH = 256


class Definition(msgspec.Struct, frozen=True):
    """An agent as the client loads it."""

    agent_type: str  # with its plugin's prefix
    description: str  # exactly as the model is offered it
    model: str | None
    fields: dict[str, Any]  # all of the frontmatter


class Reading(msgspec.Struct, frozen=True):
    """All that reading a file showed. A plugin's agent can have a problem and load all the same."""

    frontmatter: Frontmatter
    definition: Definition | None
    problem: Unloadable | None


def parse(content: bytes, file: DefinitionFile) -> Definition | None:
    """The agent that a file defines, or None if Claude Code 2.1.358 would skip the file. Never raises."""
    return read(content, file).definition


def read_content(path: Path) -> bytes:
    """A file's bytes, stopping just past the largest file that the client loads."""
    with path.open("rb") as stream:
        return stream.read(MAX_FILE_BYTES + 1)


def read(content: bytes, file: DefinitionFile) -> Reading:
    """`parse`, with the frontmatter's lines and the reason why a file is skipped."""
    frontmatter = Frontmatter({}, [], None)
    if len(content) > MAX_FILE_BYTES:
        return Reading(frontmatter, None, Unloadable("it is larger than 1 MiB", "Shorten its prompt."))
    define = _plugin_agent if file.scope == "plugin" else _agent
    try:
        frontmatter = read_frontmatter(content)
        return Reading(frontmatter, define(frontmatter, file), None)
    except Unloadable as problem:
        return Reading(frontmatter, define(frontmatter, file) if file.scope == "plugin" else None, problem)


def plugin_description(fields: dict[str, Any]) -> str:
    """The description that a plugin's agent gives itself, or ""."""
    texts = (_as_text(fields.get(key)).strip() for key in ("description", "when_to_use", "when-to-use"))
    return next(filter(None, texts), "")


def _agent(frontmatter: Frontmatter, file: DefinitionFile) -> Definition:
    name, fields = _required_text(frontmatter, "name"), frontmatter.fields
    line = frontmatter.line_of("name")
    if ":" in unicodedata.normalize("NFKC", name):
        raise Unloadable("its name holds a colon, which is kept for plugins", "Use a hyphen instead.", line)
    if name.startswith("-"):
        raise Unloadable("its name starts with a hyphen", "Start the name with a letter.", line)
    if len(name) > MAX_NAME_LENGTH:
        raise Unloadable(f"its name is longer than {MAX_NAME_LENGTH} characters", "Shorten the name.", line)
    description = _required_text(frontmatter, "description").replace("\\n", "\n")
    if not _hooks_are_readable(fields.get("hooks")):
        raise Unloadable(
            "its hooks have the wrong shape",
            "Map each event, such as PreToolUse, to a list of entries that each have a `hooks` list.",
            frontmatter.line_of("hooks"),
        )
    return Definition(file.prefix + name, description, _model(fields), fields)


def _plugin_agent(frontmatter: Frontmatter, file: DefinitionFile) -> Definition:
    fields = frontmatter.fields
    name = _as_text(fields.get("name")) or file.path.name.removesuffix(".md")
    description = plugin_description(fields) or f"Agent from {file.prefix.partition(':')[0]} plugin"
    return Definition(_encodable(file.prefix + name), _encodable(description), _model(fields), fields)


def _required_text(frontmatter: Frontmatter, key: str) -> str:
    value, line = frontmatter.fields.get(key), frontmatter.line_of(key)
    if value is None or value == "":
        if any(written.name == key and written.comment for written in frontmatter.keys):
            raise Unloadable(f"its {key} starts with #, so it is a comment", f"Put the {key} in quotes.", line)
        raise Unloadable(f"it has no {key}", f"Write `{key}: ...` in the frontmatter, spelt just so.", line)
    if not isinstance(value, str):
        kind = {list: "a list", dict: "a mapping", bool: "true or false"}.get(type(value), "a number")
        raise Unloadable(f"its {key} is read as {kind}, not as text", f"Put the {key} in quotes.", line)
    return value


def _hooks_are_readable(hooks: object) -> bool:
    if not isinstance(hooks, dict):
        return not hooks
    guards = hooks.get("PreToolUse") or []
    return isinstance(guards, list) and all(isinstance(lookup(guard, "hooks"), list) for guard in guards)


def _model(fields: dict[str, Any]) -> str | None:
    model = fields.get("model")
    return model.strip() or None if isinstance(model, str) else None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, int | float) else ""


def _encodable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which no database or terminal takes."""
    return text.encode("utf-8", "replace").decode("utf-8")
