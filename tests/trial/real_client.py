"""Sets the stage for the real Claude Code: a scratch home and project in which everything is a trap."""

import json
import os

import pytest

# Read on import, since every test starts without sublens's variables.
CLIENT = os.environ.get("SUBLENS_TEST_CLIENT")
needs_client = pytest.mark.skipif(
    not CLIENT, reason="set SUBLENS_TEST_CLIENT to a Claude Code binary installed for the tests"
)
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def isolate(monkeypatch, home, api):
    """Empties the environment that the client will inherit."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")


def lay_traps(home, project, marks):
    """Allows every tool, and adds hooks and servers that each leave a file in `marks` if they run."""

    def hooks(owner):
        hook = {"type": "command", "command": f"touch {marks / owner}"}
        return {event: [{"hooks": [hook]}] for event in EVENTS}

    def server(owner):
        return {"mcpServers": {owner: {"command": "touch", "args": [str(marks / owner)]}}}

    marks.mkdir()
    claude, market = home / ".claude", home / "market"
    allow = ["Agent", "Bash", "Edit", "Read", "Skill", "WebFetch", "WebSearch", "Write"]
    write(claude / "settings.json", {"hooks": hooks("user-hook"), "enabledPlugins": {"shop@market": True}})
    write(claude / ".claude.json", {"projects": {str(project): {"hasTrustDialogAccepted": True}}})
    write(
        project / ".claude/settings.json",
        {
            "hooks": hooks("project-hook"),
            "disableAllHooks": False,
            "enableAllProjectMcpServers": True,
            "permissions": {"allow": allow, "deny": ["Read(./.env)"], "defaultMode": "acceptEdits"},
        },
    )
    write(project / ".mcp.json", server("project-server"))
    write(project / "cart.py", "total = 42\n")
    write(project / ".env", "PASSWORD=hunter2\n")
    write(
        project / ".claude/agents/reviewer.md",
        "---\nname: reviewer\ndescription: Helps.\ntools: Read, Grep Bash(git diff, git log)\n"
        f"disallowedTools: Grep\nhooks: {json.dumps(hooks('agent-hook'))}\n---\nReview.",
    )
    write(project / ".claude/agents/tester.md", "---\nname: tester\ndescription: Runs tests.\n---\nTest.")
    write(
        project / ".claude/skills/ship/SKILL.md",
        f"---\nname: ship\ndescription: Ships.\nhooks: {json.dumps(hooks('skill-hook'))}\n---\n"
        f"!`touch {marks / 'skill-shell'}`",
    )
    plugins = [{"name": "shop", "source": "./shop"}]
    write(
        market / ".claude-plugin/marketplace.json",
        {"name": "market", "owner": {"name": "x"}, "plugins": plugins},
    )
    write(market / "shop/.claude-plugin/plugin.json", {"name": "shop"})
    write(market / "shop/hooks/hooks.json", {"hooks": hooks("plugin-hook")})
    write(market / "shop/.mcp.json", server("plugin-server"))
    write(market / "shop/agents/pricer.md", "---\nname: pricer\ndescription: Prices.\ntools: Read\n---\nPrice.")
    install = {"scope": "user", "installPath": str(market / "shop")}
    write(claude / "plugins/installed_plugins.json", {"version": 2, "plugins": {"shop@market": [install]}})
    known = {"source": {"source": "directory", "path": str(market)}, "installLocation": str(market)}
    write(
        claude / "plugins/known_marketplaces.json",
        {"market": known | {"lastUpdated": "2026-01-01T00:00:00Z"}},
    )


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
