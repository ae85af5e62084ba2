"""Attachment and system lines: listings, instructions, hooks, and what was queued or launched."""

import re
from functools import lru_cache

import msgspec

from sublens.transcripts.keys import description_key, key
from sublens.transcripts.passages import add_passage, add_plan_mode, file_name, instruction_file_name
from sublens.transcripts.prompts import add_prompt, end_local_command, read_user_text
from sublens.transcripts.records import Attachment, InstructionFile, Record
from sublens.transcripts.repair import decode_part
from sublens.transcripts.responses import add_turn
from sublens.transcripts.results import add_launch, read_notifications
from sublens.transcripts.rows import Description, Listing, Roster, Rows
from sublens.transcripts.secrets import masked
from sublens.transcripts.thread import ThreadState, add_name, text_of

_files = msgspec.json.Decoder(list[InstructionFile])


def read_attachment(rows: Rows, thread: ThreadState, record: Record, attachment: Attachment) -> None:
    match attachment.type:
        case "hook_success" | "hook_additional_context":
            if text := text_of(attachment.content):
                is_standing = attachment.hook_event in ("SessionStart", "SubagentStart")
                source = f"the {attachment.hook_event} hook"
                add_passage(rows, thread, record, "standing" if is_standing else "hook", source, text)
        case "agent_listing_delta":
            _read_listing(rows, thread, record, attachment)
        case "instructions" if attachment.files:
            texts: dict[str, str] = {}
            for file in decode_part(_files, attachment.files):
                name = file_name(file.path)
                texts[name] = f"{texts.get(name, '')}\n{file.content}"
            for name, text in texts.items():
                add_passage(rows, thread, record, "standing", name, text)
        case "nested_memory":
            name = file_name(text_of(attachment.path))
            add_passage(rows, thread, record, "standing", name, text_of(attachment.content))
        case "file":
            if instructions := instruction_file_name(text_of(attachment.filename)):
                add_passage(rows, thread, record, "file", instructions, text_of(attachment.content))
        case "queued_command":
            text = text_of(attachment.prompt)
            if attachment.command_mode in (None, "prompt"):
                read_user_text(rows, thread, record, text)
            else:
                read_notifications(rows, thread, record, text)
        case "plan_mode" | "plan_mode_reentry":
            add_plan_mode(rows, thread, record)
        case "plan_mode_exit":
            thread.is_plan_mode = False
        case "max_turns_reached":
            thread.outcome = "max_turns"
        case "model_call":
            _read_compaction(rows, thread, record, attachment)


def read_system_line(rows: Rows, thread: ThreadState, record: Record) -> None:
    if record.launched_agent_id:
        add_launch(rows, thread, record, record.launched_agent_id, "subtask", is_background=True)
    text = text_of(record.content)
    if text.startswith("<command-") and not thread.agent_id:
        add_prompt(rows, thread, record, text, is_local=True)
    elif text.startswith("<local-command-std"):
        end_local_command(rows, thread, record)
        if launch := re.search(r'<forked-skill-launch>[^<]*?"agentId":\s*"([^"]+)"', text):
            add_launch(rows, thread, record, launch[1], "skill", is_background=True)


def _read_compaction(rows: Rows, thread: ThreadState, record: Record, attachment: Attachment) -> None:
    if attachment.sent:
        thread.compaction_model = attachment.sent.model
    if attachment.came and attachment.came.usage:
        turn = add_turn(rows, thread, record, None, thread.compaction_model, attachment.came.usage)
        turn.kind, turn.is_output_final = "compaction", True


def _read_listing(rows: Rows, thread: ThreadState, record: Record, listing: Attachment) -> None:
    built_in = None if listing.built_in_types is None else tuple(listing.built_in_types)
    added = _descriptions(tuple(listing.added_types or ()), tuple(listing.added_lines or ()), built_in)
    if listing.is_initial:
        thread.offered, thread.has_full_listing = {}, True
    for name in listing.removed_types or ():
        thread.offered.pop(name, None)
    for description in added:
        thread.offered[description.agent_type] = description.description_id
        if description.description_id not in rows.descriptions:
            rows.descriptions[description.description_id] = description
            add_name(rows, description.agent_type)
    description_ids = sorted(thread.offered.values())
    roster_id = key(" ".join(description_ids))
    rows.rosters[roster_id] = Roster(roster_id, description_ids)
    # A listing between a prompt and its response was on offer at that prompt.
    effective_at = record.timestamp if thread.is_answered else thread.prompt_at
    listing_id = key(f"{thread.context_id} {record.uuid}")
    rows.listings.append(
        Listing(listing_id, thread.context_id, record.timestamp, effective_at, thread.has_full_listing, roster_id)
    )


@lru_cache(maxsize=256)
def _descriptions(
    names: tuple[str, ...], lines: tuple[str, ...], built_in: tuple[str, ...] | None
) -> list[Description]:
    descriptions = []
    for name, line in zip(names, lines, strict=True):
        text = line.removeprefix(f"- {name}: ")
        # A description may hold a "(Tools: ...)" of its own; the client's is the last.
        if text.endswith(")") and " (Tools: " in text:
            text = text.rpartition(" (Tools: ")[0]
        descriptions.append(description_row(name, text, None if built_in is None else name in built_in))
    return descriptions


def description_row(agent_type: str, text: str, is_built_in: bool | None) -> Description:
    text = masked(text, len(text))
    return Description(description_key(agent_type, text), agent_type, text, is_built_in)
