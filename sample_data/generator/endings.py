"""How the parent's transcript records a refusal, a launch or the end of a run."""

from dataclasses import dataclass
from datetime import datetime

from .records import Record, Transcript, text_block
from .schedule import CONCURRENCY_LIMIT, Call

API_ERROR = "API Error: 400 The request could not be processed"
_FAILED = f"Agent terminated early due to an API error: {API_ERROR}"
_REJECTED = "The user doesn't want to proceed with this tool use."
_REFUSALS: dict[str, tuple[str, Record]] = {
    "unknown_type": ("Agent type '{agent}' not found. Available agents: {offered}", {}),
    "denied": ("Agent type '{agent}' has been denied by permission rule 'Agent({agent})'.", {}),
    "concurrency": (f"Concurrent subagent limit reached: {CONCURRENCY_LIMIT} are already running.", {}),
    "depth": ("<tool_use_error>Error: No such tool available: Agent.</tool_use_error>", {}),
    "bad_input": (
        "<tool_use_error>InputValidationError: `description` is missing</tool_use_error>",
        {"toolInputInvalid": True},
    ),
}


@dataclass(frozen=True)
class Run:
    call: Call
    call_id: str
    agent_id: str
    model: str
    outcome: str
    started_at: datetime
    ended_at: datetime


def write_refusal(parent: Transcript, call: Call, call_id: str, offered: list[str]) -> None:
    """Answer a call that never started."""
    assert call.refusal
    if call.refusal == "rejected":
        parent.wait(2, 20)
        _write_interruption(parent, call_id, "stopped_before_run")
        return
    template, fields = _REFUSALS[call.refusal]
    reason = template.format(agent=call.agent.name, offered=", ".join(offered))
    parent.result(call_id, reason, is_error=True, toolUseResult=f"Error: {reason}", **fields)


def write_launch(parent: Transcript, run: Run) -> None:
    """Answer a call whose agent goes on in the background."""
    details = {"status": "async_launched", "agentId": run.agent_id, "resolvedModel": run.model}
    parent.result(run.call_id, [text_block("Async agent launched successfully.")], toolUseResult=details)


def write_result(parent: Transcript, run: Run) -> None:
    """Answer a call that waited for its agent."""
    if run.outcome == "stopped":
        _write_interruption(parent, run.call_id, "stopped_during_run")
    elif run.outcome == "failed":
        parent.result(run.call_id, _FAILED, is_error=True, toolUseResult=f"Error: {_FAILED}")
    else:
        report = run.call.script.report
        details: Record = {
            "status": "completed",
            "agentId": run.agent_id,
            "agentType": run.call.agent.name,
            "resolvedModel": run.model,
            "totalDurationMs": round((run.ended_at - run.started_at).total_seconds() * 1000),
        }
        if run.outcome == "max_turns":
            details["turnLimit"] = {"turns": run.call.agent.max_turns}
            report = f"NOTE: this agent stopped at its {run.call.agent.max_turns}-turn limit."
        parent.result(run.call_id, [text_block(report)], toolUseResult=details)


def notification(run: Run) -> str:
    """The message that tells the parent that a background agent has ended."""
    status = "killed" if run.outcome == "stopped" else run.outcome
    tags = {"task-id": run.agent_id, "tool-use-id": run.call_id, "status": status}
    if run.outcome == "completed":
        tags["result"] = run.call.script.report
    body = "".join(f"<{tag}>{text}</{tag}>\n" for tag, text in tags.items())
    return f"<task-notification>\n{body}</task-notification>"


def _write_interruption(parent: Transcript, call_id: str, when: str) -> None:
    parent.result(
        call_id,
        _REJECTED,
        is_error=True,
        toolUseResult="User rejected tool use",
        toolDenialKind="user-rejected",
        toolCallEnded=when,
    )
    parent.user([text_block("[Request interrupted by user for tool use]")])
