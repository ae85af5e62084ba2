"""Which names in an agent's `tools` are tools."""

import re

from sublens.definitions.settings import listed

# Some exist only on one platform or behind a setting. They count, since a file does not say where it runs.
# fmt: off
SUBAGENT_TOOLS = frozenset({
    "Agent", "Artifact", "ArtifactCheck", "ArtifactComments", "ArtifactData", "Bash", "CronCreate",
    "CronDelete", "CronList", "Edit", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "LSP",
    "ListAgents", "ListMcpResourcesTool", "Monitor", "NotebookEdit", "PowerShell", "PushNotification", "Read",
    "ReadMcpResourceTool", "RemoteTrigger", "ReportFindings", "ScheduleWakeup", "SendMessage", "Skill",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TeamCreate", "TeamDelete",
    "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Workflow", "Write",
})
# fmt: on
MAIN_THREAD_TOOLS = frozenset({"AskUserQuestion", "EnterPlanMode"})
REMOVED_TOOLS = {"LS": "Glob", "MultiEdit": "Edit", "NotebookRead": "Read"}
_OLD_NAMES = {"Task": "Agent", "KillShell": "TaskStop", "KillBash": "TaskStop", "BashOutput": "TaskOutput"}

_ENTRY = re.compile(r"([^\s,(]+)(?:\([^)]*\)?)?")


def tool_entries(field: object) -> list[tuple[str, str]]:
    """Each entry of `tools` or `disallowedTools` as (tool, text), such as ("Bash", "Bash(git push *)")."""
    texts = [item for item in listed(field) if isinstance(item, str)]
    return [(_OLD_NAMES.get(found[1], found[1]), found[0]) for text in texts for found in _ENTRY.finditer(text)]


def may_resolve(tool: str) -> bool:
    """Whether a subagent can have this tool. An MCP server's tools are taken on trust."""
    return tool in SUBAGENT_TOOLS or tool == "*" or tool.startswith("mcp__")
