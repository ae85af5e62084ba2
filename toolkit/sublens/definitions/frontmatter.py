"""Cuts the frontmatter out of a definition and reads it, with the client's quirks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sublens.definitions.yaml_values import InvalidYaml, Key, read_yaml

_OPENING = re.compile(r"---\s*\n")
_FIELD = re.compile(r"([a-zA-Z_-]+):\s+(\S[^\r]*)")
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")


class Unloadable(Exception):
    """Why the client cannot use a file, and what to do about it."""

    def __init__(self, reason: str, fix: str, line: int = 1) -> None:
        super().__init__(reason)
        self.fix = fix
        self.line = line


class Frontmatter(NamedTuple):
    fields: dict[str, Any]
    keys: list[Key]
    early_end: int | None  # the line of a `---` inside a value, where the client stops reading

    def line_of(self, name: str) -> int:
        """The line on which a field gets its value, or 1."""
        return next((key.line for key in reversed(self.keys) if key.name == name), 1)


def read_frontmatter(content: bytes) -> Frontmatter:
    """The frontmatter of a file. Raises `Unloadable` where the client finds none that it can read."""
    text = content.decode("utf-8-sig", "replace")
    if not (opening := _OPENING.match(text)):
        if content.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise Unloadable("it is saved as UTF-16", "Save it as UTF-8.")
        if _OPENING.match(text.lstrip()):
            raise Unloadable("there is blank space before the first ---", "Make --- the very first line.")
        raise Unloadable("it has no frontmatter", "Start it with name and description between two --- lines.")
    if (end := text.find("---", opening.end())) < 0:
        raise Unloadable("its frontmatter is never closed", "Add a --- line after the last field.")
    block, first_line = text[opening.end() : end], opening[0].count("\n") + 1
    early_end = None if text[end - 1] == "\n" else first_line + block.count("\n")
    try:
        fields, keys = _read_or_repair(block, first_line)
    except InvalidYaml as error:
        if early_end and _is_valid(text[opening.end() :].partition("\n---")[0]):
            raise Unloadable("a --- inside a value ends its frontmatter", "Remove the ---.", early_end) from error
        raise Unloadable(
            f"its frontmatter is not valid YAML ({error})",
            "Write long text as `description: |` with each line below it indented by spaces, and put other"
            " values that hold punctuation in single quotes.",
            error.line,
        ) from error
    return Frontmatter(fields if isinstance(fields, dict) else {}, keys, early_end)


def _read_or_repair(block: str, first_line: int) -> tuple[Any, list[Key]]:
    errors = []
    for attempt in _attempts(block):
        try:
            return read_yaml(attempt, first_line)
        except InvalidYaml as error:
            errors.append(error)
    # A repair mends some lines and breaks others, so the attempt that got furthest has the real error.
    raise max(errors, key=lambda error: error.line)


def _attempts(block: str) -> Iterator[str]:
    """The client retries with one-line values quoted and tabs as spaces, and then without CRLF too."""
    yield block
    for text in dict.fromkeys((block, block.replace("\r\n", "\n"))):
        yield "\n".join(map(_repaired, text.split("\n")))


def _repaired(line: str) -> str:
    if not (field := _FIELD.fullmatch(line)):
        unindented = line.lstrip("\t")
        return "  " * (len(line) - len(unindented)) + unindented
    key, value = field.groups()
    ends = value[0] + value[-1]
    if ends in ('""', "''") or not _NEEDS_QUOTES.search(value) or (ends == "[]" and _is_valid(value)):
        return line
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{key}: "{escaped}"'


def _is_valid(text: str) -> bool:
    try:
        read_yaml(text, 1)
    except InvalidYaml:
        return False
    return True
