import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from definitions.definition_files import define, write
from sublens.cli.check import check
from sublens.definitions import places, settings
from sublens.definitions.check import check_definitions
from sublens.errors import SublensError


@pytest.fixture(autouse=True)
def managed(tmp_path, monkeypatch):
    for module in (places, settings):
        monkeypatch.setattr(module, "managed_folder", lambda: tmp_path / "managed")
    return tmp_path / "managed"


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app/.git").mkdir(parents=True)
    return tmp_path / "app"


def found(folder):
    findings = check_definitions(folder).findings
    return [(Path(finding.file).name, finding.line, finding.severity, finding.kind) for finding in findings]


def names(folder):
    return [agent.name for agent in check_definitions(folder).agents]


@pytest.mark.parametrize(
    ("description", "extra", "expected"),
    [
        ("Sorts C# code.", "tools: Read, Task, Bash(git add, x), mcp__db\nmodel: opus[1m]\n", []),
        ('"Box #4" # a comment', "model: claude-haiku-4-5 # cheap\n", []),
        ("Box #4", "", [(3, "warning", "cut-description")]),
        ("Sorts --- fast", "tools: Read\n", [(3, "warning", "cut-frontmatter")]),
        ('"Sorts --- fast"', "", [(3, "error", "skipped")]),
        ("For: mail", "\n<example>\nuser: go\n", [(5, "error", "skipped")]),
        ("Sorts.", "max_turns: 3\nowner: me\n", [(4, "warning", "misspelt-key"), (5, "note", "unknown-key")]),
        ("Sorts.", "description: Again.\n", [(3, "warning", "repeated-key")]),
        ("Sorts.", "tools: read, grep\n", [(4, "error", "no-tools"), (4, "warning", "unknown-tool")]),
        ("Sorts.", "tools: LS\nmemory: user\n", [(4, "note", "removed-tool")]),
        ("Sorts.", "tools: AskUserQuestion\n", [(4, "error", "no-tools")]),
        ("Sorts.", "tools: []\n", [(4, "warning", "empty-tools")]),
        (
            "Sorts.",
            "tools: Bash\ndisallowedTools: Bash(rm *)\n",
            [(4, "error", "no-tools"), (5, "warning", "tool-removed")],
        ),
        ("Sorts.", "model: sonet\n", [(4, "warning", "unknown-model")]),
        ("Sorts.", "permissionMode: bypassPermissions\n", [(4, "warning", "ignored-field")]),
    ],
)
def test_findings_in_one_file(app, description, extra, expected):
    define(app / ".claude/agents/a.md", description, extra)
    assert found(app) == [("a.md", *finding) for finding in expected]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"---\nname: a\ndescripton: Sorts.\n---\n", "Write 'description'."),
        (b"---\nname: a\ndescription: Sorts.\nallowed-tools: Read\n---\n", "Write 'tools'."),
        (b"---\nname: a\ndescription: #1 sorter\n---\n", "in quotes"),
        ("---\nname: a\ndescription: 郵便\n---\n".encode("cp932"), "UTF-8"),
        ("---\nname: a\ndescription: Sorts.\n---\n".encode("utf-16"), "UTF-8"),
        (b"\n---\nname: a\ndescription: Sorts.\n---\n", "very first line"),
    ],
)
def test_the_fix_fits_the_cause(app, content, words):
    define(app / ".claude/agents/a.md").write_bytes(content)
    assert words in check_definitions(app).findings[-1].fix


def test_precedence_duplicates_and_denials(app, scratch_home, managed):
    agents = app / ".claude/agents"
    define(managed / ".claude/agents/rule.md")
    define(scratch_home / ".claude/agents/mine.md")
    for name in ("rule.md", "mine.md", "hidden.md", "notes.txt", "twin-b.md"):
        define(agents / name)
    define(agents / "twin-a.md", name="twin-b")
    write(agents / "README.md", "# Our agents\n")
    write(app / ".claude/settings.local.json", {"permissions": {"deny": ["Agent(hidden)", {}]}})
    write(app / ".claude/settings.json", "{\n,}")
    assert [(agent.name, agent.scope, Path(agent.file).stem) for agent in check_definitions(app).agents] == [
        ("mine", "project", "mine"),
        ("rule", "managed", "rule"),
        ("twin-b", "project", "twin-b"),
    ]
    assert found(app) == [
        ("hidden.md", 2, "warning", "denied"),
        ("notes.txt", 1, "error", "skipped"),
        ("rule.md", 2, "warning", "shadowed"),
        ("twin-a.md", 2, "error", "duplicate"),
        ("settings.json", 2, "warning", "bad-settings"),
        ("mine.md", 2, "warning", "shadowed"),
    ]
    (app / "src").mkdir()
    assert found(app) == found(agents)
    assert "twin-b" in names(app / "src")


def test_the_budget_points_at_the_longest_description(app):
    define(app / ".claude/agents/long.md", "語" * 9000)
    assert found(app) == []
    define(app / ".claude/agents/short.md", "語" * 7000)
    assert found(app) == [("long.md", 3, "warning", "over-budget")]


def test_a_plugin(app):
    write(app / ".claude-plugin/plugin.json", {"name": "kit"})
    define(app / "agents/a.md", extra="mcpServers: [db]\n")
    define(app / "agents/broken.md", extra="<example>\n", name="meant")
    write(app / "agents/README.md", "# Agents\n")
    write(app / "README.md", "# Kit\n")
    assert names(app) == names(app / "agents") == ["kit:a", "kit:broken", "kit:README"]
    assert found(app) == [
        ("README.md", 1, "warning", "not-an-agent"),
        ("a.md", 4, "warning", "ignored-field"),
        ("broken.md", 4, "error", "frontmatter-ignored"),
    ]


def test_a_collection_raises_no_false_alarm(app):
    for path in ("plugins/x/agents/a.md", "plugins/y/agents/a.md", "plugins/y/commands/c.md", "mail/b.md"):
        define(app / path)
    define(app / "skills/post/SKILL.md")
    write(app / "mail/README.ja.md", "# 郵便\n")
    write(app / "index.md", "---\ndescription: Our site\n---\n")
    write(app / "docs/agents/intro.md", "---\ntitle: Agents\ndescription: An introduction\n---\n")
    assert (names(app), found(app)) == (["b", "x:a", "y:a"], [])


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(SublensError, match="is not a folder"):
        check_definitions(tmp_path / "gone")


def test_the_command_fails_only_when_an_agent_will_not_load(app, monkeypatch):
    monkeypatch.chdir(app)
    path = define(app / ".claude/agents/a.md", "Box #4", "tools: Read, \x1b[2J\n")
    shown = CliRunner().invoke(check, color=True)
    assert shown.exit_code == 0
    assert f"{path.relative_to(app)}:3" in shown.output
    assert "1 agent will load" in shown.output
    assert "\x1b[2J" not in shown.output

    write(path.with_name("b.md"), "No frontmatter.")
    failed = CliRunner().invoke(check, ["--format", "json"])
    report = json.loads(failed.output)
    assert (failed.exit_code, report["ok"]) == (1, False)
    assert [(agent["name"], agent["description"]) for agent in report["agents"]] == [("a", "Box")]
    assert list(report["findings"][-1]) == ["file", "line", "severity", "kind", "message", "fix"]
