"""Tool results and notifications: how calls and background agents ended."""

import re

import msgspec

from sublens.transcripts.keys import key
from sublens.transcripts.passages import add_passage, add_plan_mode
from sublens.transcripts.records import Block, Record, ToolResult
from sublens.transcripts.repair import decode_part
from sublens.transcripts.responses import DELEGATING_TOOLS
from sublens.transcripts.rows import CallResult, Ending, Rows, Thread, ToolCall
from sublens.transcripts.secrets import masked
from sublens.transcripts.thread import LABEL_LIMIT, ThreadState, add_link, add_name, text_of

_NOTABLE_TOOLS = DELEGATING_TOOLS | {
    *(
        "Skill",
        "Workflow",
        "TaskOutput",
        "AgentOutputTool",
        "TaskStop",
        "EnterPlanMode",
        "ExitPlanMode",
        "StructuredOutput",
    ),
    None,
}
_STATUSES = {"completed": "completed", "failed": "failed", "killed": "stopped", "stopped": "stopped"}
_BACKGROUND_STATUSES = ("async_launched", "teammate_spawned", "remote_launched")
# The first that matches the start of an error is the reason.
_REFUSALS = {
    "unknown agent": r"Agent type .* not found",
    "permission rule": r"denied by permission rule|[Pp]ermission to use .* denied",
    "concurrency limit": r"Concurrent subagent limit",
    "depth limit": r"No such tool available",
    "bad input": r"InputValidationError",
    "sibling failed": r"Sibling tool call errored|Cancelled: parallel tool call",
    "user": r"doesn't want to (?:proceed|take this action)|interrupted by user|[Uu]ser rejected",
    "hook": r"\b[Hh]ook\b",
}
_HOOK_ERROR = re.compile(rb".{0,60}?\bPreToolUse:\S+ hook", re.DOTALL)
_result = msgspec.json.Decoder(ToolResult | str | list[msgspec.Raw] | None)


def read_result(rows: Rows, thread: ThreadState, record: Record, block: Block, tool_use_id: str) -> None:
    call = thread.open_calls.pop(tool_use_id, None)
    if thread.is_replaying:
        return
    if call is None:
        call = ToolCall(tool_use_id)
        rows.tool_calls.append(call)
    call.ended_at = record.timestamp
    call.is_error = block.is_error is True
    if call.is_error and _HOOK_ERROR.match(block.content):
        add_passage(rows, thread, record, "hook", None, text_of(block.content))
    if call.tool in _NOTABLE_TOOLS:
        _read_notable_result(rows, thread, record, block, call)
    elif thread.instruction_reads and (name := thread.instruction_reads.pop(tool_use_id, None)):
        add_passage(rows, thread, record, "file", name, text_of(block.content))


def read_notifications(rows: Rows, thread: ThreadState, record: Record, text: str) -> None:
    """One notice is written up to three times; they share a key, and the earliest is kept."""
    for notice in text.split("<task-notification>")[1:]:
        head, _, report = notice.partition("<result>")
        task_id, outcome = _tag("task-id", head), _STATUSES.get(_tag("status", head))
        if task_id and outcome:
            report = report.rpartition("</result>")[0]
            if outcome == "completed":
                # The summary quotes the task's label, which is no part of the client's verdict.
                outcome = _qualified(_tag("summary", head).rpartition('"')[2]) or _qualified(report) or outcome
            # A resumed agent can end the same way again after ending another way.
            earlier, changes = thread.notices.get(task_id, (outcome, 0))
            thread.notices[task_id] = outcome, (changes := changes + (earlier != outcome))
            occasion = f"{_tag('tool-use-id', head)} {changes}"
            _add_ending(rows, thread.child_id(task_id), record, outcome, occasion, report)


def read_idle_notices(rows: Rows, thread: ThreadState, record: Record, text: str) -> None:
    for name in re.findall(r'teammate_id="([^"]+)"[^<{]*\{\s*"type":\s*"idle_notification"', text):
        _add_ending(rows, thread.child_id(f"@{name}"), record, "completed", record.uuid or "", "")


def add_launch(
    rows: Rows, thread: ThreadState, record: Record, agent_id: str, origin: str, *, is_background: bool
) -> None:
    """A run that no Agent call started."""
    launched = Thread(thread.child_id(agent_id), thread.session_id, agent_id, origin=origin)
    launched.parent_thread_id, launched.is_background = thread.thread_id, is_background
    rows.threads.append(launched)
    add_link(rows, launched.thread_id, f"launch {record.uuid}")
    _add_ending(rows, launched.thread_id, record, "unfinished", "launch", "")


def _read_notable_result(rows: Rows, thread: ThreadState, record: Record, block: Block, call: ToolCall) -> None:
    if call.tool == "EnterPlanMode":
        if not call.is_error:
            add_plan_mode(rows, thread, record)
        return
    if call.tool == "ExitPlanMode":
        thread.is_plan_mode = thread.is_plan_mode and bool(call.is_error)
        return
    if call.tool == "StructuredOutput":
        thread.outcome = "unfinished" if call.is_error else "completed"
        return
    try:
        decoded = decode_part(_result, record.tool_use_result) if record.tool_use_result else None
    except msgspec.ValidationError:
        if call.tool in DELEGATING_TOOLS:
            raise
        decoded = None
    result = decoded if isinstance(decoded, ToolResult) else ToolResult()
    if result.status == "forked" and result.agent_id:
        text = text_of(block.content)
        is_background = "background" in text[:200] and "completed" not in text[:200]
        add_launch(rows, thread, record, result.agent_id, "skill", is_background=is_background)
        if not is_background:
            _add_ending(rows, thread.child_id(result.agent_id), record, "completed", call.tool_use_id, text)
    elif call.tool in DELEGATING_TOOLS or (call.tool is None and result.agent_id):
        _add_call_result(rows, thread, record, block, call, result)
    elif result.run_id:
        workflow = CallResult(call.tool_use_id, thread.thread_id, record.timestamp, workflow_id=result.run_id)
        workflow.is_background = result.status in _BACKGROUND_STATUSES
        rows.call_results.append(workflow)
    elif call.tool == "TaskStop" and result.stopped_task_id:
        _add_ending(rows, thread.child_id(result.stopped_task_id), record, "stopped", call.tool_use_id, "")
    elif result.task and result.task.task_id and (outcome := _STATUSES.get(result.task.status or "")):
        child_id = thread.child_id(result.task.task_id)
        _add_ending(rows, child_id, record, outcome, call.tool_use_id, result.task.output or "")


def _add_call_result(
    rows: Rows, thread: ThreadState, record: Record, block: Block, call: ToolCall, result: ToolResult
) -> None:
    text = text_of(block.content)
    row = CallResult(call.tool_use_id, thread.thread_id, record.timestamp, agent_type=result.agent_type)
    agent_id = result.agent_id
    if call.is_error:
        row.outcome = "stopped" if record.tool_call_ended == "stopped_during_run" else _qualified(text)
        if row.outcome is None:
            row.outcome, row.refusal_detail = "refused", masked(text, LABEL_LIMIT)
            row.refusal = next((name for name, shape in _REFUSALS.items() if re.search(shape, text[:400])), "other")
    else:
        # A subagent's own file has only the text of its child's result.
        if not record.tool_use_result and (named := re.findall(r"\nagentId: ([\w-]+) \(", text)):
            agent_id = named[-1]
        row.is_background = result.status in _BACKGROUND_STATUSES or text.startswith("Async agent launched")
        if result.status == "teammate_spawned":
            row.teammate_thread_id = thread.child_id(f"@{result.name}")
        if not row.is_background:
            row.outcome = "max_turns" if result.turn_limit else _qualified(text) or "completed"
            row.result_bytes = len((text_of(result.content) or text).encode())
    rows.call_results.append(row)
    add_name(rows, row.agent_type)
    if agent_id:
        rows.threads.append(Thread(thread.child_id(agent_id), thread.session_id, agent_id))
        add_link(rows, thread.child_id(agent_id), call.tool_use_id)


def _qualified(report: str) -> str | None:
    """The client calls these runs completed, and tells the truth in the report's first line."""
    opening = report[:300].lstrip().partition("\n")[0]
    if re.match(r"(?:Error: )?(?:Agent terminated early|API Error(?::| \())", opening):
        return "failed"
    return "max_turns" if re.match(r"(?:NOTE: this agent )?stopped at its \d+-turn limit", opening) else None


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _add_ending(rows: Rows, thread_id: int, record: Record, outcome: str, occasion: str, report: str) -> None:
    ending_id = key(f"{thread_id} {outcome} {occasion}")
    rows.endings.append(Ending(ending_id, thread_id, record.timestamp, outcome, False, len(report.encode()) or None))
