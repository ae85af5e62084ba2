"""Expected values are what client 2.1.358 offered the model for files of the same shape."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sublens.definitions.definition import MAX_FILE_BYTES, parse, read
from sublens.definitions.file_rules import file_findings
from sublens.definitions.places import DefinitionFile
from sublens.definitions.tokens import estimate_tokens

PROJECT = DefinitionFile(Path("agents/file.md"), "project", "")
PLUGIN = DefinitionFile(Path("agents/db/file.md"), "plugin", "kit:db:")


def agent(lines):
    return f"---\nname: sorter\n{lines}\n---\nPrompt.\n".encode()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("lines", "offered"),
    [
        ("description: 郵便を仕分ける。", "郵便を仕分ける。"),
        ("description: Triggers: mail, post", "Triggers: mail, post"),
        ('description: Sorts.\\n<example>user: "go"</example>', 'Sorts.\n<example>user: "go"</example>'),
        ("description: Sorts box #4 first", "Sorts box"),
        ("description: Note: box #4 first", "Note: box #4 first"),
        ("description: Sorts --- fast", "Sorts"),
        ("description: >\n  Sorts\n  mail.", "Sorts mail.\n"),
        ("description: |-\n  Sorts\n  mail.", "Sorts\nmail."),
        ("description: Sorts\n\tmail.", "Sorts mail."),
        ("description: old\ndescription: new", "new"),
        ("description: [draft] Sorts.", "[draft] Sorts."),
        ("description: *Sorts* mail", "*Sorts* mail"),
        ("description: no", "no"),
        ("description: 2026-03-01", "2026-03-01"),
        ("description: a\x1b\u2028b", "a\x1b\u2028b"),
        ('description: "\\ud83d\\udcee \\\\ud83d"', "📮 \\ud83d"),
        ("base: &base {description: shared}\n<<: *base", "shared"),
        ("description: Sorts.\n\n<example>\nuser: go\n</example>", None),
        ("description: Note: sorts\n  mail", None),
        ('description: "Sorts\nmail"', None),
        ('description: "Sorts "all" mail"', None),
        ("description: |\n  Sorts.\ncolor: a: b", None),
        ("description: 7", None),
        ("description: [a, b]", None),
        ("description:", None),
        ("description: Sorts.\nhooks: [a]", None),
        ("description: Sorts.\nhooks:\n  PreToolUse:\n    - command: lint", None),
    ],
)
def test_description_is_what_the_client_offers(lines, offered, newline):
    definition = parse(agent(lines).replace(b"\n", newline), PROJECT)
    assert (definition and definition.description) == offered


def test_crlf_inside_quotes_stays_a_line_break():
    content = agent('description: "Sorts\n  mail."')
    assert parse(content, PROJECT).description == "Sorts mail."
    assert parse(content.replace(b"\n", b"\r\n"), PROJECT).description == "Sorts\nmail."


def test_all_fields_survive_a_bom_and_a_repair():
    lines = "description: For: mail\nmodel: haiku\ntools: [Read, Grep]\nskills:\n\t- post\nmaxTurns: 5"
    definition = parse(b"\xef\xbb\xbf" + agent(lines), PROJECT)
    assert (definition.agent_type, definition.model) == ("sorter", "haiku")
    assert definition.fields == {
        "name": "sorter",
        "description": "For: mail",
        "model": "haiku",
        "tools": ["Read", "Grep"],
        "skills": ["post"],
        "maxTurns": 5,
    }


@pytest.mark.parametrize("name", ["a:b", "a：b", "-a", "12", "", "a" * 257])
def test_bad_names_are_skipped(name):
    assert parse(f"---\nname: {name}\ndescription: Sorts.\n---\n".encode(), PROJECT) is None


def test_the_size_limit_is_one_mebibyte():
    content = agent("description: Sorts.").ljust(MAX_FILE_BYTES)
    assert parse(content, PROJECT)
    assert parse(content + b" ", PROJECT) is None


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (agent("description: |\n  One\\nline."), ("kit:db:sorter", "One\\nline.")),
        (agent("description: 7"), ("kit:db:sorter", "7")),
        (agent("when-to-use: For mail."), ("kit:db:sorter", "For mail.")),
        (agent("description: Sorts.\n<example>"), ("kit:db:file", "Agent from kit plugin")),
        (b"No frontmatter.", ("kit:db:file", "Agent from kit plugin")),
    ],
)
def test_plugins_load_what_a_project_would_skip(content, expected):
    definition = parse(content, PLUGIN)
    assert (definition.agent_type, definition.description) == expected


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("x:\n  - " + "[" * 100_000, "nest"),
        ("a0: &a0\n  - x\n" + "".join(f"a{n + 1}: &a{n + 1}\n  - *a{n}\n" for n in range(60)), "nested"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1}\n" + f"  - *a{n}\n" * 9 for n in range(12)),
            "expand",
        ),
        ("x: &x\n  - *x", "starts with *"),
    ],
    ids=["deep", "deep through aliases", "alias bomb", "cycle"],
)
def test_hostile_yaml_is_refused(extra, reason):
    reading = read(agent(f"description: Sorts.\n{extra}"), PROJECT)
    assert reading.definition is None
    assert reason in str(reading.problem)


PIECES = [
    *"\n\r\t :#-|>\"'[]{},?%\\\0\x85\ufeff\u2028あa1",
    *[
        "\n  ",
        "\r\n",
        "\r\n  ",
        "---",
        "...",
        ": ",
        "&a ",
        "*a",
        "<<: ",
        "!!set ",
        "!%ff ",
        "\\ud800",
        "1e999",
    ],
    *["\nname: ", "\ndescription: ", "\ntools: ", "\nhooks: ", "\nmodel: ", "PreToolUse: ", "9" * 5000],
]
NEAR_YAML = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode())


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(NEAR_YAML | st.binary(), st.sampled_from([PROJECT, PLUGIN]))
def test_fuzzed_frontmatter_gives_storable_values_or_a_reason(noise, file):
    content = b"---\nname: sorter\ndescription: Sorts.\nx: " + noise + b"\n---\n"
    reading = read(content, file)
    findings = file_findings(file, content, reading)
    if definition := reading.definition:
        stored = json.dumps(definition.fields, allow_nan=False, ensure_ascii=False).encode()
        assert json.loads(stored) == definition.fields
    else:
        assert findings[0].kind == "skipped"
    assert all(1 <= finding.line <= len(content.splitlines()) + 1 for finding in findings)


def test_japanese_takes_more_tokens_per_character():
    assert [estimate_tokens(text) for text in ("", "Sort the mail.", "郵便を仕分ける")] == [0, 4, 7]
