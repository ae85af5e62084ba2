"""The parts of a transcript line that sublens reads.

Whatever is not declared here is skipped without being built, and a `Raw` field is decoded only when needed.
"""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct, field

Count = Annotated[int, Meta(ge=0, le=2**40)]
ABSENT = Raw()


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ServerToolUse(Struct, gc=False):
    web_search_requests: Count | None = None


class Usage(Struct, gc=False):
    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    output_tokens: Count | None = None
    server_tool_use: ServerToolUse | None = None
    cache_creation: CacheCreation | None = None
    inference_geo: str | None = None
    iterations: "list[Iteration] | None" = None
    speed: str | None = None


class Iteration(Usage, gc=False):
    type: str | None = None
    model: str | None = None


class Block(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = ABSENT
    text: Raw = ABSENT
    tool_use_id: str | None = None
    content: Raw = ABSENT
    is_error: bool | None = None


class Message(Struct, gc=False):
    model: str | None = None
    id: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class InstructionFile(Struct, gc=False):
    path: str = ""
    content: str = ""


class Attachment(Struct, gc=False, rename="camel"):
    type: str | None = None
    content: Raw = ABSENT
    hook_event: str | None = None
    added_types: list[str] | None = None
    added_lines: list[str] | None = None
    removed_types: list[str] | None = None
    built_in_types: list[str] | None = None
    is_initial: bool | None = None
    files: Raw = ABSENT
    path: Raw = ABSENT
    filename: Raw = ABSENT
    prompt: Raw = ABSENT
    command_mode: str | None = None
    sent: Message | None = None
    came: Message | None = None


class Progress(Struct, gc=False, rename="camel"):
    type: str | None = None
    agent_id: str | None = None
    message: "Record | str | None" = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Record(Struct, gc=False, rename="camel"):
    parent_uuid: str | None = None
    is_sidechain: bool | None = None
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    type: str | None = None
    message: Message | None = None
    uuid: str | None = None
    timestamp: Annotated[datetime, Meta(tz=True)] | None = None
    tool_use_result: Raw = ABSENT
    data: Progress | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")
    agent_id: str | None = None
    entrypoint: str | None = None
    attachment: Attachment | None = None
    content: Raw = ABSENT
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    forked_from: Raw = ABSENT
    session_kind: str | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    permission_mode: str | None = None
    requested_model: str | None = None
    effort: str | int | None = None
    attribution_agent: str | None = None
    tool_call_ended: str | None = None
    launched_agent_id: str | None = None
    agent_setting: str | None = None
    total_cost_usd: float | None = field(default=None, name="totalCostUSD")
    start_time: Annotated[int, Meta(ge=0, le=2**62)] | None = None


# In other records, blocks and attachments, a field of an unexpected type is no problem to report.
RECORD_TYPES = (
    *("assistant", "user", "progress", "attachment", "system"),
    *("queue-operation", "cost-state", "agent-setting", "fork-context-ref"),
)
BLOCK_TYPES = ("text", "tool_use", "tool_result", None)
ATTACHMENT_TYPES = ("agent_listing_delta", "instructions", "queued_command", "model_call")


class ToolInput(Struct, gc=False):
    """Arguments are the model's own writing, so any of them can have the wrong type."""

    subagent_type: object = None
    description: object = None
    prompt: object = None
    model: object = None
    resume: object = None
    file_path: object = None


class BackgroundTask(Struct, gc=False):
    task_id: str | None = None
    status: str | None = None
    output: str | None = None


class ToolResult(Struct, gc=False, rename="camel"):
    status: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    name: str | None = None
    run_id: str | None = None
    turn_limit: Raw = ABSENT
    content: Raw = ABSENT
    task: BackgroundTask | None = None
    stopped_task_id: str | None = field(default=None, name="task_id")


class AgentMeta(Struct, gc=False, rename="camel"):
    """The `agent-ID.meta.json` beside a subagent's transcript."""

    agent_type: str | None = None
    custom_agent_type: str | None = None
    task_kind: str | None = None
    description: str | None = None
    tool_use_id: str | None = None
    parent_agent_id: str | None = None
    spawn_depth: Annotated[int, Meta(ge=0, le=1000)] | None = None
    request_shape: str | None = None
    is_built_in: bool | None = None
    is_fork: bool | None = None
    stopped_by_user: bool | None = None
