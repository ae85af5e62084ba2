"""User lines. Few are things that a person typed; this module tells which."""

import re

from sublens.transcripts.keys import key
from sublens.transcripts.passages import add_passage, add_plan_mode, file_name
from sublens.transcripts.records import Message, Record
from sublens.transcripts.results import read_idle_notices, read_notifications, read_result
from sublens.transcripts.rows import Prompt, Rows, Thread
from sublens.transcripts.secrets import masked
from sublens.transcripts.thread import LABEL_LIMIT, ThreadState, text_of

PROMPT_LIMIT = 2000
SKILL_OPENING = "Base directory for this skill:"
_CAVEATS = ("<local-command-caveat>", "Caveat: The messages below")
_COMMAND_OUTPUT = ("<local-command-std", "<bash-std")
_NOT_INSTRUCTIONS = ("This session is being continued from", "## Context Usage", "<user-memory-input>")
_TEAMMATE = ("<teammate-message", "Another Claude session sent a message")
_WRAPPER = re.compile(r"<(ide_\w+|system[_-]instructions?|system-reminder|[\w-]+-hook)>")
_BARE_COMMAND = re.compile(r"(/[\w:-]+)(?:\s+|$)", re.ASCII)


def read_user_line(rows: Rows, thread: ThreadState, record: Record, message: Message) -> None:
    thread.last_at = record.timestamp
    thread.outcome = "unfinished"
    content = message.content
    if isinstance(content, list):
        texts, has_result = [], False
        for block in content:
            if block.tool_use_id:
                has_result = True
                read_result(rows, thread, record, block, block.tool_use_id)
            elif block.text:
                texts.append(text_of(block.text))
        if has_result and not (texts and thread.agent_id):
            return
        content = "\n".join(texts)
    thread.is_replaying = False
    if content is not None:
        read_user_text(rows, thread, record, content)


def read_user_text(rows: Rows, thread: ThreadState, record: Record, text: str) -> None:
    has_text = bool(text)
    text = text.strip()
    if thread.agent_id and not thread.has_task:
        _read_task(rows, thread, record, text)
        return
    if record.is_compact_summary:
        return
    text, wrappers = _unwrap(text) if text.startswith("<") or text.endswith(">") else (text, [])
    if (text or not has_text) and not text.startswith(_NOT_INSTRUCTIONS):
        _read_words(rows, thread, record, text)
    # These come last, since they belong to the request that the words have just begun.
    for tag, inside in wrappers:
        if "instruction" in tag:
            add_passage(rows, thread, record, "preamble", f"<{tag}>", inside)
        elif tag.endswith("-hook") or (tag == "system-reminder" and " hook " in inside[:120]):
            add_passage(rows, thread, record, "hook", None, inside)
        elif tag == "system-reminder" and "<task-notification>" in inside:
            read_notifications(rows, thread, record, inside)


def _read_words(rows: Rows, thread: ThreadState, record: Record, text: str) -> None:
    is_from_person = record.prompt_source != "system" and (record.origin is None or record.origin.kind == "human")
    if text.startswith("[Request interrupted"):
        thread.outcome = "stopped"
    elif text.startswith("<task-notification>") or (not is_from_person and "<task-notification>" in text):
        read_notifications(rows, thread, record, text)
    elif text.startswith(_TEAMMATE):
        read_idle_notices(rows, thread, record, text)
        add_passage(rows, thread, record, "message", None, text)
    elif text.startswith(_CAVEATS):
        thread.is_next_command_local = True
    elif text.startswith(_COMMAND_OUTPUT):
        end_local_command(rows, thread, record)
    elif text.startswith(SKILL_OPENING):
        skill = file_name(text[len(SKILL_OPENING) :].partition("\n")[0].strip())
        add_passage(rows, thread, record, "skill", skill[:LABEL_LIMIT], text)
    elif record.is_meta and is_from_person:
        kind = "hook" if "hook feedback" in text[:40] else "command"
        add_passage(rows, thread, record, kind, None if thread.is_answered else thread.command, text)
    elif thread.agent_id or not is_from_person:
        add_passage(rows, thread, record, "message", None, text)
    else:
        add_prompt(rows, thread, record, text)


def add_prompt(rows: Rows, thread: ThreadState, record: Record, text: str, *, is_local: bool = False) -> None:
    command, words = _split_command(text)
    if command and command.startswith("/"):
        text = f"{command} {words}".strip()
    elif command:
        text, is_local = f"!{words}", True
    is_local = is_local or (command is not None and thread.is_next_command_local)
    thread.is_next_command_local = False
    if record.permission_mode:
        thread.is_plan_mode = record.permission_mode == "plan"
    is_typed = record.origin is not None or record.prompt_source in ("typed", "queued")
    prompt = Prompt(
        record.uuid or f"{key(f'{thread.session_id} {record.timestamp}'):x}",
        thread.thread_id,
        thread.context_id,
        thread.copy_rank(record),
        record.timestamp,
        is_scripted=not is_typed and (record.entrypoint or record.prompt_source or "").startswith("sdk"),
        is_plan_mode=thread.is_plan_mode,
        command=command,
        text=masked(text, PROMPT_LIMIT),
        is_text_cut=len(text) > PROMPT_LIMIT,
        is_local=is_local,
        client_version=record.version,
        entrypoint=record.entrypoint,
    )
    rows.prompts.append(prompt)
    thread.awaits_local_output = is_local
    if is_local:
        return
    thread.earlier_prompt_id, thread.command = thread.prompt_id, command
    thread.prompt_id, thread.prompt_at, thread.is_answered = prompt.prompt_id, record.timestamp, False
    add_passage(rows, thread, record, "prompt", None, words)
    if thread.is_plan_mode:
        add_plan_mode(rows, thread, record)


def end_local_command(rows: Rows, thread: ThreadState, record: Record) -> None:
    """Output with no response before it shows that the command was local, so the earlier request goes on."""
    if thread.command and thread.prompt_id and not (thread.is_answered or thread.awaits_local_output):
        rank = thread.copy_rank(record)
        rows.prompts.append(
            Prompt(thread.prompt_id, thread.thread_id, thread.context_id, rank, None, None, None, is_local=True)
        )
        thread.prompt_id, thread.command, thread.is_answered = thread.earlier_prompt_id, None, True


def _read_task(rows: Rows, thread: ThreadState, record: Record, text: str) -> None:
    thread.has_task = True
    if text.startswith("<teammate-message"):
        text = text.partition(">")[2].removesuffix("</teammate-message>")
    row = Thread(thread.thread_id, thread.session_id, thread.agent_id, task_id=thread.task_id(text))
    if text == "Warmup":
        row.origin = "internal"
    elif text.startswith(SKILL_OPENING):
        row.origin = "skill"
    rows.threads.append(row)
    # A fork's standing orders talk of agents without asking for any.
    add_passage(rows, thread, record, "task", None, text.rpartition("</fork-boilerplate>")[2])


def _unwrap(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The person's words, and by tag what an editor, a wrapper app or a hook put round them."""
    kept, wrappers, position = [], [], 0
    while (opening := _WRAPPER.search(text, position)) and (end := text.find(f"</{opening[1]}>", opening.end())) >= 0:
        kept.append(text[position : opening.start()])
        wrappers.append((opening[1], text[opening.end() : end]))
        position = end + len(opening[1]) + 3
    return "".join([*kept, text[position:]]).strip(), wrappers


def _split_command(text: str) -> tuple[str | None, str]:
    """The slash or shell command, if there is one, and the person's own words."""
    if text.startswith("<command-") and (name := re.search(r"<command-name>/?([^<]*)<", text)):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        return masked(f"/{name[1].strip()}", LABEL_LIMIT), arguments.strip()
    if text.startswith("<bash-input>"):
        line = text.removeprefix("<bash-input>").removesuffix("</bash-input>").strip()
        program = re.match(r"[a-z][a-z0-9.-]{0,19}(?=\s|$)", line)
        return f"!{program[0] if program else ''}", line
    if bare := _BARE_COMMAND.match(text):
        return masked(bare[1], LABEL_LIMIT), text[bare.end() :]
    return None, text
