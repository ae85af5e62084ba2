"""Sends each record of a file to the conversation it belongs to."""

import re
from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from sublens.transcripts.attachments import read_attachment, read_system_line
from sublens.transcripts.keys import key, thread_key
from sublens.transcripts.location import Location
from sublens.transcripts.prompts import read_user_line
from sublens.transcripts.records import Record
from sublens.transcripts.responses import read_response
from sublens.transcripts.results import read_notifications
from sublens.transcripts.rows import (
    COPIED_SESSION,
    ORIGINAL,
    PROGRESS,
    REPLAY,
    SUBAGENT,
    ClientTotal,
    Ending,
    Rows,
    Session,
    Thread,
)
from sublens.transcripts.thread import ThreadState, add_link, text_of

# Compaction helpers, side questions and suggestions: the client's own agents, which replay their parent.
_INTERNAL_AGENT = re.compile(r"a?(?:compact|side_question|prompt_suggestion|extract_memories)-|model-calls$")


class FileState(Struct):
    main: ThreadState | None = None
    agents: dict[str, ThreadState] = {}
    # 1.0 clients mix subagents' lines into the main file, tied together only by their parents' uuids.
    chains: dict[str, str] = {}
    opened_at: datetime | None = None
    is_fork: bool = False


class Parser:
    def __init__(self, location: Location, state: FileState, rows: Rows, report: Callable[[None, str], None]) -> None:
        self._location = location
        self._state = state
        self._rows = rows
        self._report = report
        # Each reading announces the threads that it meets, in case `forget` has removed them since.
        self._main: ThreadState | None = None
        self._agents: dict[str, ThreadState] = {}
        self._progress_links: set[tuple[str, str | None]] = set()
        # Rows that were still open when the state was saved may be completed now, so they go out again.
        for thread in filter(None, (state.main, *state.agents.values())):
            rows.tool_calls += thread.open_calls.values()
            rows.turns += filter(None, [thread.turn])

    def read(self, records: list[Record]) -> None:
        rows = self._rows
        for record in records:
            kind = record.type
            try:
                if kind == "progress":
                    if record.data and record.data.agent_id:
                        self._read_progress(record, record.data.agent_id, record.data.message)
                elif kind == "assistant" and record.message:
                    read_response(rows, self._thread(record), record, record.message)
                elif kind == "user" and record.message:
                    read_user_line(rows, self._thread(record), record, record.message)
                elif kind == "attachment" and record.attachment:
                    read_attachment(rows, self._thread(record), record, record.attachment)
                else:
                    self._read_other(record)
            except (ValueError, RecursionError) as error:
                self._report(None, f"part of the {kind} record {record.uuid} was ignored ({error})")

    def finish(self) -> None:
        for thread in self._state.agents.values():
            if thread.last_at:
                ending_id = key(f"{thread.thread_id} {thread.outcome} {thread.last_at}")
                self._rows.endings.append(Ending(ending_id, thread.thread_id, thread.last_at, thread.outcome, True))

    def _read_other(self, record: Record) -> None:
        state, rows = self._state, self._rows
        match record.type:
            case "system":
                read_system_line(rows, self._thread(record), record)
            case "queue-operation":
                if state.main is None and state.opened_at is None:
                    state.opened_at = record.timestamp
                if state.main and "<task-notification>" in (text := text_of(record.content))[:200]:
                    read_notifications(rows, state.main, record, text)
            case "cost-state" if record.total_cost_usd is not None and record.start_time is not None:
                thread_id = thread_key(record.session_id or self._location.session_id)
                total_id = key(f"{thread_id} {record.start_time}")
                rows.client_totals.append(ClientTotal(total_id, thread_id, record.start_time, record.total_cost_usd))
            case "agent-setting":
                session_id = record.session_id or self._location.session_id
                rows.sessions.append(Session(session_id, thread_key(session_id), session_agent=record.agent_setting))
            case "fork-context-ref":
                state.is_fork = True
            case "assistant" | "user":
                raise ValueError("it has no message")

    def _read_progress(self, record: Record, agent_id: str, copy: Record | str | None) -> None:
        """Progress records embed copies of a subagent's lines: its only trace once its file is gone."""
        if not isinstance(copy, Record) or copy.message is None:
            return
        thread = self._agents.get(agent_id)
        if thread is None:
            copy.session_id, copy.version = record.session_id, record.version
            thread = self._start_agent(agent_id, copy, has_transcript=False)
        if (agent_id, record.parent_tool_use_id) not in self._progress_links and record.parent_tool_use_id:
            self._progress_links.add((agent_id, record.parent_tool_use_id))
            add_link(self._rows, thread.thread_id, record.parent_tool_use_id)
        if copy.type == "assistant":
            read_response(self._rows, thread, copy, copy.message)
        elif copy.type == "user":
            read_user_line(self._rows, thread, copy, copy.message)

    def _thread(self, record: Record) -> ThreadState:
        agent_id = self._location.agent_id
        if agent_id is None:
            if not record.is_sidechain:
                main = self._main
                if main is not None and (main.session_id == record.session_id or record.session_id is None):
                    return main
                return self._enter_session(record)
            agent_id = record.agent_id or self._chain(record)
        return self._agents.get(agent_id) or self._start_agent(agent_id, record, has_transcript=True)

    def _chain(self, record: Record) -> str:
        chains = self._state.chains
        uuid = record.uuid or ""
        chains[uuid] = chains.get(record.parent_uuid or "") or f"chain-{uuid}"
        return chains[uuid]

    def _enter_session(self, record: Record) -> ThreadState:
        """The request in progress carries over when the session id changes within a file."""
        state, location = self._state, self._location
        session_id = record.session_id or (state.main or location).session_id
        thread_id = thread_key(session_id)
        main = state.main or ThreadState(session_id, None, thread_id, thread_id, ORIGINAL, state.opened_at)
        state.main = self._main = main
        main.session_id, main.thread_id = session_id, thread_id
        main.context_id = thread_key(location.session_id) if location.is_named_after_session else thread_id
        main.base_rank = ORIGINAL if main.context_id == thread_id else COPIED_SESSION
        row = Thread(thread_id, session_id, started_at=record.timestamp, client_version=record.version)
        row.file, row.has_transcript = location.file, True
        self._rows.threads.append(row)
        self._add_session(session_id, record, is_from_subagent=False)
        return main

    def _start_agent(self, agent_id: str, record: Record, *, has_transcript: bool) -> ThreadState:
        state, location = self._state, self._location
        thread = state.agents.get(agent_id)
        session_id = thread.session_id if thread else record.session_id or location.session_id
        row = Thread(thread_key(session_id, agent_id), session_id, agent_id)
        if thread is None:
            is_helper = _INTERNAL_AGENT.match(agent_id) is not None
            # The file was rewritten without the thread's first lines, or they never reached it.
            is_headless = record.parent_uuid is not None and not state.is_fork
            row.started_at, row.client_version = record.timestamp, record.version
            row.first_uuid = None if is_headless and agent_id.startswith("chain-") else record.uuid
            # Some warm-ups are one reply with no prompt.
            if is_helper or (has_transcript and record.type == "assistant" and not (is_headless or state.is_fork)):
                row.origin = "internal"
            rank = REPLAY if is_helper else SUBAGENT if has_transcript and row.first_uuid else PROGRESS
            thread = ThreadState(session_id, agent_id, row.thread_id, row.thread_id, rank)
            thread.is_replaying = state.is_fork
        state.agents[agent_id] = self._agents[agent_id] = thread
        if has_transcript:
            row.file, row.has_transcript, row.workflow_id = location.file, True, location.workflow_id
            self._add_session(session_id, record, is_from_subagent=True)
        self._rows.threads.append(row)
        return thread

    def _add_session(self, session_id: str, record: Record, *, is_from_subagent: bool) -> None:
        session = Session(session_id, thread_key(session_id), is_from_subagent, record.timestamp, record.version)
        session.entrypoint, session.cwd, session.home_id = (
            record.entrypoint,
            record.cwd,
            self._location.home_id,
        )
        self._rows.sessions.append(session)
