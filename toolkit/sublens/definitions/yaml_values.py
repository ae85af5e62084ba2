"""Reads YAML as the client's YAML 1.2 parser does, into values that JSON can hold.

PyYAML's loaders follow YAML 1.1, where `yes` and `1:30` are not text, and put no limit on nesting or on
what aliases expand to. So only its event parser is used.
"""

import re
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 50
MAX_SIZE = 2_000_000  # characters and values, with aliases expanded

_CONSTANTS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]{1,30}|[0-9]{1,30}(\.[0-9]{0,30})?)([eE][-+]?[0-9]{1,2})?")

# libyaml refuses these characters, or ends a line at them, and refuses escaped surrogate pairs. The client
# accepts them all, so they pass through the parser as private-use characters.
_PRIVATE_USE = 0x100000
_ODD = [*range(1, 9), 11, 12, *range(14, 32), *range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF]
_MASK = {code: _PRIVATE_USE + index for index, code in enumerate(_ODD)}
_BACKSLASH = chr(_PRIVATE_USE + len(_ODD))
_UNMASK = {masked: code for code, masked in _MASK.items()} | {ord(_BACKSLASH): ord("\\")}
_SURROGATE_ESCAPE = re.compile(r"(\\\\)|\\(u[dD][89a-fA-F][0-9a-fA-F]{2})")


class InvalidYaml(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class Key(NamedTuple):
    """A top-level key as it is written."""

    name: str
    line: int
    comment: str  # what follows an unquoted value on its line


def read_yaml(text: str, first_line: int) -> tuple[Any, list[Key]]:
    """The value of a YAML text and its top-level keys. Lines are counted from `first_line`."""
    masked = _SURROGATE_ESCAPE.sub(lambda found: found[1] or _BACKSLASH + found[2], text.translate(_MASK))
    builder = _Builder(masked, first_line)
    try:
        return builder.document(), builder.keys
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        if error.context_mark and ("simple key" in str(error.context) or "quoted" in str(error.context)):
            line = error.context_mark.line
        raise InvalidYaml(str(error.problem), first_line + line) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise InvalidYaml("a character that YAML does not allow", first_line) from error


class _Builder:
    def __init__(self, text: str, first_line: int) -> None:
        self.keys: list[Key] = []
        self._events = yaml.parse(text, Loader=yaml.CBaseLoader)
        self._lines = re.split(r"\r\n?|\n", text)
        self._has_crlf = "\r\n" in text
        self._first_line = first_line
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._deepest = 0
        self._event: Any = None

    def document(self) -> Any:
        value = None
        while not isinstance(self._advance(), yaml.StreamEndEvent):
            if isinstance(self._event, yaml.NodeEvent):
                value = self._node(depth=0)
        return value

    def _advance(self) -> Any:
        self._event = next(self._events)
        return self._event

    def _node(self, depth: int) -> Any:
        start, size_before, deepest_before = self._event, self._size, self._deepest
        if isinstance(start, yaml.AliasEvent):
            if start.anchor not in self._anchors:
                raise self._invalid("an unquoted value starts with *")
            value, size, height = self._anchors[start.anchor]
            self._grow(size, depth + height)
            return value
        self._deepest = 0
        self._grow(1 + len(getattr(start, "value", "")), depth)
        if isinstance(start, yaml.ScalarEvent):
            value = _scalar(self._unfolded(start) if self._has_crlf else start)
        elif isinstance(start, yaml.MappingStartEvent):
            value = self._mapping(depth)
        else:
            value = []
            while not isinstance(self._advance(), yaml.SequenceEndEvent):
                value.append(self._node(depth + 1))
        if start.anchor:
            self._anchors[start.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key_event := self._advance(), yaml.MappingEndEvent):
            name = self._node(depth + 1)
            # The text of a mapping that is a key would double in escapes at each level.
            key = "{...}" if isinstance(name, dict) else "[...]" if isinstance(name, list) else str(name)
            value_event = self._advance()
            value = self._node(depth + 1)
            if key == "<<" and isinstance(value, dict):
                mapping.update({name: item for name, item in value.items() if name not in mapping})
                continue
            mapping[key] = value
            if depth == 0:
                self._require_indented(value_event)
                self.keys.append(Key(key, self._first_line + key_event.start_mark.line, self._comment()))
        return mapping

    def _unfolded(self, scalar: Any) -> Any:
        """Inside quotes, the client keeps a CRLF as a line break where YAML makes it a space."""
        start, end = scalar.start_mark, scalar.end_mark
        if scalar.style not in ("'", '"') or start.line == end.line:
            return scalar
        lines = [*self._lines[start.line : end.line], self._lines[end.line][: end.column]]
        source = re.sub(r"(?<!\\)\n\s*", r"\n\g<0>", "\n".join(lines)[start.column :])
        events = yaml.parse(source, Loader=yaml.CBaseLoader)
        return next(event for event in events if isinstance(event, yaml.ScalarEvent))

    def _require_indented(self, start: Any) -> None:
        """libyaml lets a quoted or bracketed value go on at the margin. The client does not."""
        if getattr(start, "flow_style", False) or getattr(start, "style", "") in ("'", '"'):
            for index in range(start.start_mark.line + 1, self._event.end_mark.line + 1):
                if self._lines[index][:1] not in " ]}":
                    raise InvalidYaml("a value goes on without indentation", self._first_line + index)

    def _comment(self) -> str:
        end = self._event.end_mark
        if not isinstance(self._event, yaml.ScalarEvent) or self._event.style or end.line >= len(self._lines):
            return ""
        # A bounded slice, since one line can hold any number of keys.
        rest: str = self._lines[end.line][end.column : end.column + 200]
        return rest.strip().translate(_UNMASK) if rest.lstrip().startswith("#") else ""

    def _grow(self, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._invalid(f"nested more than {MAX_DEPTH} deep, the most that sublens reads")
        if self._size > MAX_SIZE:
            raise self._invalid(f"aliases expand past {MAX_SIZE:,} characters, the most that sublens reads")

    def _invalid(self, problem: str) -> InvalidYaml:
        return InvalidYaml(problem, self._first_line + self._event.start_mark.line)


def _scalar(event: yaml.ScalarEvent) -> Any:
    text: str = event.value
    if not event.style and not event.tag:
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if _INTEGER.fullmatch(text):
            return int(text)
        if _FLOAT.fullmatch(text):
            return float(text)
    if event.style == '"' and _BACKSLASH in text:
        text = re.sub(_BACKSLASH + "u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.translate(_UNMASK)
