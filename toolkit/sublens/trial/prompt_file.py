"""The regression file: a set of trial prompts as YAML, for people to read, edit and keep."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl
import yaml

from sublens.errors import SublensError

_SECTIONS = {"should_trigger": True, "should_not_trigger": False}
_KEYS = ("prompt", "source", "folder", "prompt_id")
_HEADER = "# Prompts for `sublens trial --prompts`. Each is a text, or a `prompt` with the `folder` to run in.\n"


class TrialPrompt(NamedTuple):
    """A prompt, and whether the agent should be chosen for it."""

    prompt: str
    should_trigger: bool
    source: str = "supplied"
    folder: str | None = None
    prompt_id: str | None = None


def prompt_frame(prompts: Iterable[TrialPrompt]) -> pl.DataFrame:
    """The prompts as a frame, with a column for each field."""
    schema = {name: pl.Boolean if name == "should_trigger" else pl.String for name in TrialPrompt._fields}
    return pl.DataFrame([tuple(prompt) for prompt in prompts], schema=schema, orient="row")


class _Misplaced(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def write_prompt_file(path: Path, prompts: Iterable[TrialPrompt]) -> None:
    """Writes a new file. One that exists may hold someone's edits, so it is kept."""
    rows = list(prompts)
    sections = {
        section: [
            {key: getattr(row, key) for key in _KEYS if getattr(row, key)}
            for row in rows
            if row.should_trigger == should_trigger
        ]
        for section, should_trigger in _SECTIONS.items()
    }
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write(_HEADER)
            yaml.safe_dump(sections, stream, allow_unicode=True, sort_keys=False, width=110)
    except OSError as error:
        raise SublensError(f"Cannot write {path}: {error.strerror}.") from error


def read_prompt_file(path: Path) -> list[TrialPrompt]:
    """The prompts in a file. Every value is text, so `yes` and `1.10` stay as they were written."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text, yaml.SafeLoader)
        return list(_prompts(root, text)) if root else []
    except OSError as error:
        raise SublensError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise SublensError(f"Cannot read {path}: save it as UTF-8.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SublensError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    except _Misplaced as error:
        raise SublensError(f"{path}, {error}") from error


def _prompts(root: yaml.Node, text: str) -> Iterator[TrialPrompt]:
    expected = "expected `should_trigger:` or `should_not_trigger:`, with a list of prompts below it."
    if not isinstance(root, yaml.MappingNode):
        raise _Misplaced(root, expected)
    for key, entries in root.value:
        if str(key.value) not in _SECTIONS or (entries.value and not isinstance(entries, yaml.SequenceNode)):
            raise _Misplaced(key, expected)
        for entry in entries.value:
            if isinstance(entry, yaml.MappingNode):
                fields = {str(name.value): _text(value, text) for name, value in entry.value}
            else:
                fields = {"prompt": _text(entry, text)}
            if "prompt" not in fields or fields.keys() - set(_KEYS):
                raise _Misplaced(entry, "expected `prompt:` or `folder:`. Quote a text that has `: `.")
            yield TrialPrompt(should_trigger=_SECTIONS[key.value], **fields)


def _text(node: yaml.Node, text: str) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise _Misplaced(node, "expected a text. Put it in quotes.")
    if not node.style and text.startswith(" #", node.end_mark.index):
        raise _Misplaced(node, "YAML would cut this text at its #. Put it in quotes.")
    return str(node.value)
