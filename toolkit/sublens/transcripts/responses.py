"""Assistant lines: billed turns, and the tool calls in them."""

import re

import msgspec

from sublens.transcripts.keys import key
from sublens.transcripts.passages import instruction_file_name
from sublens.transcripts.records import Block, Message, Record, ToolInput, Usage
from sublens.transcripts.repair import decode_part
from sublens.transcripts.rows import PROGRESS, REPLAY, SUBAGENT, Call, Rows, Thread, ToolCall, Turn
from sublens.transcripts.secrets import masked
from sublens.transcripts.thread import LABEL_LIMIT, ThreadState, add_link, add_name

DELEGATING_TOOLS = frozenset({"Agent", "Task"})
_NOTABLE_TOOLS = DELEGATING_TOOLS | {"Read"}
_NO_USAGE = Usage()
_MARKDOWN_PATH = re.compile(rb'\.md"')
_input = msgspec.json.Decoder(ToolInput)


def read_response(rows: Rows, thread: ThreadState, record: Record, message: Message) -> None:
    thread.last_at = record.timestamp
    if message.model == "<synthetic>":
        if record.is_api_error_message:
            thread.outcome = "failed"
        return
    usage = message.usage or _NO_USAGE
    turn = thread.turn
    # A response is one line per block. Some gateways give all responses one id; the counts tell them apart.
    if (
        turn is None
        or turn.message_id != message.id
        or (
            message.id is None
            if usage.input_tokens is None
            else turn.input_tokens != usage.input_tokens
            or turn.cache_read_tokens != (usage.cache_read_input_tokens or 0)
            or turn.cache_write_tokens != (usage.cache_creation_input_tokens or 0)
        )
    ):
        namesake = turn if turn and message.id and turn.message_id == message.id else None
        if namesake and namesake.input_tokens is not None:
            thread.repeats_ids = True
        turn = thread.turn = add_turn(rows, thread, record, message.id, message.model, usage)
        if namesake and namesake.input_tokens is None:
            _supersede(rows, thread, namesake, turn)
        thread.is_answered = True
        if record.attribution_agent and not thread.has_type and thread.agent_id:
            thread.has_type = True
            rows.threads.append(
                Thread(thread.thread_id, thread.session_id, thread.agent_id, agent_type=record.attribution_agent)
            )
    else:
        if usage.output_tokens and usage.output_tokens > (turn.output_tokens or 0):
            turn.output_tokens = usage.output_tokens
        _note_billing(turn, usage)
    # 1.0 clients wrote no stop reason in subagents, but wrote their lines after the response had ended.
    if message.stop_reason or (record.is_sidechain and (record.version or "").startswith("1.0.")):
        turn.is_output_final = True
    thread.outcome = "completed" if message.stop_reason == "end_turn" else "unfinished"
    if usage.iterations:
        for index, step in enumerate(usage.iterations):
            if step.type == "advisor_message":
                advice = add_turn(rows, thread, record, message.id, step.model, step, f" advisor {index}")
                advice.kind, advice.is_output_final, advice.requested_model = "advisor", True, None
    if isinstance(message.content, list):
        for block in message.content:
            if block.type == "tool_use" and block.id:
                call = thread.open_calls[block.id] = ToolCall(block.id, turn.turn_id, block.name, record.timestamp)
                rows.tool_calls.append(call)
                if block.name in _NOTABLE_TOOLS:
                    _read_notable_call(rows, thread, record, block, block.id)


def add_turn(
    rows: Rows,
    thread: ThreadState,
    record: Record,
    message_id: str | None,
    model: str | None,
    usage: Usage,
    part: str = "",
) -> Turn:
    fresh, read, write = usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    if fresh is not None:
        # An API with no cache leaves these out.
        read, write = read or 0, write or 0
    identity = message_id or record.uuid
    # A gateway's one id says nothing, and two responses can have equal counts, so the place counts too.
    # A subagent's is its id, since progress records copy only some of its lines.
    if message_id and (thread.repeats_ids or (len(message_id) < 16 and not message_id.startswith("msg_"))):
        identity = f"{message_id} {thread.agent_id if thread.base_rank in (SUBAGENT, PROGRESS) else record.uuid}"
    turn = Turn(
        key(f"{identity} {fresh} {read} {write}{part}"),
        message_id,
        thread.thread_id,
        REPLAY if thread.is_replaying else thread.copy_rank(record),
        thread.prompt_id,
        model,
        record.timestamp,
        fresh,
        usage.output_tokens,
        read,
        write,
    )
    turn.requested_model = record.requested_model
    _note_billing(turn, usage)
    if record.effort is not None:
        turn.effort = str(record.effort)
    rows.turns.append(turn)
    return turn


def _supersede(rows: Rows, thread: ThreadState, uncounted: Turn, turn: Turn) -> None:
    """The response's first lines had no usage. Their row takes the same key, and the store merges the two."""
    for call in rows.tool_calls[-len(thread.open_calls) - 8 :]:
        if call.turn_id == uncounted.turn_id:
            call.turn_id = turn.turn_id
    uncounted.turn_id = turn.turn_id


def _note_billing(turn: Turn, usage: Usage) -> None:
    """Often only the last line of a response has these."""
    if usage.speed:
        turn.speed = usage.speed
    if usage.inference_geo and usage.inference_geo != "not_available":
        turn.geo = usage.inference_geo
    if usage.cache_creation and usage.cache_creation.ephemeral_1h_input_tokens:
        turn.cache_write_1h_tokens = usage.cache_creation.ephemeral_1h_input_tokens
    if usage.server_tool_use and usage.server_tool_use.web_search_requests:
        turn.web_searches = usage.server_tool_use.web_search_requests


def _read_notable_call(rows: Rows, thread: ThreadState, record: Record, block: Block, tool_use_id: str) -> None:
    if block.name == "Read":
        if _MARKDOWN_PATH.search(block.input) and (
            name := instruction_file_name(_string(_arguments(block).file_path) or "")
        ):
            thread.instruction_reads[tool_use_id] = name
    else:
        _add_call(rows, thread, record, tool_use_id, _arguments(block))


def _add_call(rows: Rows, thread: ThreadState, record: Record, tool_use_id: str, arguments: ToolInput) -> None:
    task, resumed = _string(arguments.prompt), _string(arguments.resume)
    agent_type, label, model = (
        text and masked(text, LABEL_LIMIT)
        for text in map(_string, (arguments.subagent_type, arguments.description, arguments.model))
    )
    rows.calls.append(
        Call(
            tool_use_id,
            thread.thread_id,
            thread.context_id,
            REPLAY if thread.is_replaying else thread.copy_rank(record),
            thread.prompt_id,
            record.timestamp,
            is_resume=resumed is not None,
            agent_type=agent_type,
            model=model,
            task_label=label,
            client_version=record.version,
        )
    )
    add_name(rows, agent_type or "general-purpose")
    if resumed:
        add_link(rows, thread.child_id(resumed), tool_use_id)
    elif task:
        add_link(rows, thread.task_id(task), tool_use_id)


def _arguments(block: Block) -> ToolInput:
    try:
        return decode_part(_input, block.input)
    except ValueError:
        # The client refuses such a call, and its result says so.
        return ToolInput()


def _string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
