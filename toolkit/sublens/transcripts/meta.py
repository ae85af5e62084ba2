"""The meta file beside a subagent's transcript."""

import msgspec

from sublens.transcripts.keys import thread_key
from sublens.transcripts.location import Location
from sublens.transcripts.records import AgentMeta
from sublens.transcripts.repair import decode_part
from sublens.transcripts.rows import Rows, Session, Thread
from sublens.transcripts.secrets import masked
from sublens.transcripts.thread import LABEL_LIMIT, add_link, add_name

_meta = msgspec.json.Decoder(AgentMeta, strict=False)


def read_meta(rows: Rows, content: bytes, location: Location, session_id: str) -> None:
    meta = decode_part(_meta, content)
    is_teammate = "teammate" in (meta.task_kind or "")
    thread = Thread(
        thread_key(session_id, location.agent_id),
        session_id,
        location.agent_id,
        # A teammate's `agentType` is the name it was given.
        agent_type=meta.custom_agent_type if is_teammate else meta.agent_type,
        is_built_in=meta.is_built_in,
        parent_thread_id=thread_key(session_id, meta.parent_agent_id) if meta.parent_agent_id else None,
        depth=meta.spawn_depth or None,
        is_background=meta.request_shape == "background" if meta.request_shape else None,
        is_stopped=meta.stopped_by_user,
        workflow_id=location.workflow_id,
        task_label=meta.description and masked(meta.description, LABEL_LIMIT),
    )
    if is_teammate:
        thread.origin = "teammate"
    elif meta.is_fork and not meta.tool_use_id:
        thread.origin = "subtask"
    rows.threads.append(thread)
    rows.sessions.append(Session(session_id, thread_key(session_id)))
    add_name(rows, thread.agent_type)
    if meta.tool_use_id:
        add_link(rows, thread.thread_id, meta.tool_use_id)
