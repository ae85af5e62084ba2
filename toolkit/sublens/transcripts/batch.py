"""The unit of work that a worker process or a cluster runs: some files in, encoded rows out."""

import contextlib
from collections.abc import Iterable
from mmap import mmap
from typing import BinaryIO, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from sublens.transcripts.keys import key
from sublens.transcripts.lines import LineReader, line_buffer
from sublens.transcripts.location import UNREAD, Job, Location, displayed, locate, meta_path
from sublens.transcripts.meta import read_meta
from sublens.transcripts.parser import FileState, Parser
from sublens.transcripts.rows import Cursor, Problem, Rows, Session

# A smaller file is read again from its start when it changes, which costs less than storing its state.
RESUMABLE_BYTES = 4 * 1024 * 1024
# A larger file is read in several jobs, so that its rows never fill the memory.
JOB_BYTES = 128 * 1024 * 1024
_FINGERPRINT_BYTES = 16 * 1024
# The commonest rows are encoded and freed early, which keeps the heap small enough for the processor's cache.
_TURNS_HELD = 32
_encoder = msgspec.json.Encoder()


class Parsed(NamedTuple):
    # Newline-delimited JSON by table.
    tables: dict[str, bytearray]
    # These need the loading machine's view of the project folders.
    sessions: list[Session]
    # Files read from their start, whose earlier problems no longer hold.
    reread_file_ids: list[int]
    unfinished: list[Job]
    bytes_read: int


def parse_batch(jobs: list[Job], keeps_text: bool) -> Parsed:
    rows, reread, unfinished, bytes_read = Rows(), [], [], 0
    tables: dict[str, bytearray] = {}
    buffer = line_buffer()
    for job in jobs:
        start, cursor = _parse_file(job, rows, buffer)
        bytes_read += (cursor.offset or job.size) - start
        if start == 0:
            reread.append(cursor.file_id)
        if job.has_meta:
            reread.append(key(meta_path(job.path)))
        if cursor.signature == UNREAD and cursor.state:
            unfinished.append(job._replace(cursor=cursor))
        else:
            rows.cursors.append(cursor)
        if len(rows.turns) >= _TURNS_HELD:
            _encode(rows, ("turns", "tool_calls"), tables)
    if not keeps_text:
        _drop_text(rows)
    _encode(rows, [name for name in Rows.__struct_fields__ if name != "sessions"], tables)
    return Parsed(tables, rows.sessions, reread, unfinished, bytes_read)


def _encode(rows: Rows, names: Iterable[str], tables: dict[str, bytearray]) -> None:
    for name in names:
        if table := getattr(rows, name):
            encoded = _encoder.encode_lines(table.values() if isinstance(table, dict) else table)
            tables.setdefault(name, bytearray()).extend(encoded)
            table.clear()


def _problem(path: str, line: int | None, problem: str) -> Problem:
    return Problem(key(f"{path} {line} {problem}"), key(path), displayed(path), line, problem)


def _parse_file(job: Job, rows: Rows, buffer: mmap) -> tuple[int, Cursor]:
    """Where reading began, and where it stands now."""

    def report(line: int | None, problem: str) -> None:
        rows.problems.append(_problem(job.path, line, problem))

    location, state = locate(job.path), FileState()
    start, cursor = 0, Cursor(key(job.path), job.signature)
    try:
        # The client may delete a file at any moment, and that is no problem.
        with contextlib.suppress(FileNotFoundError), open(job.path, "rb", buffering=0) as file:
            known = job.cursor
            if known and known.state and known.offset and known.fingerprint == _fingerprint(file, known.offset):
                start, state = known.offset, msgspec.json.decode(known.state, type=FileState)
            reader, parser = LineReader(file, start, report), Parser(location, state, rows, report)
            for records in reader.blocks(buffer):
                parser.read(records)
                if reader.offset - start >= JOB_BYTES:
                    cursor.signature = UNREAD
                    break
            parser.finish()
            if reader.offset >= RESUMABLE_BYTES or cursor.signature == UNREAD:
                cursor.offset, cursor.fingerprint = reader.offset, _fingerprint(file, reader.offset)
                cursor.state = msgspec.json.encode(state).decode()
    except OSError as error:
        report(None, f"the file cannot be read ({error.strerror})")
        cursor = Cursor(cursor.file_id, UNREAD)
    if job.has_meta:
        thread = state.agents.get(location.agent_id or "")
        _parse_meta(meta_path(job.path), location, thread.session_id if thread else location.session_id, rows)
    return start, cursor


def _parse_meta(path: str, location: Location, session_id: str, rows: Rows) -> None:
    try:
        with contextlib.suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
            if content := file.read():
                read_meta(rows, content, location, session_id)
    except (OSError, ValueError, RecursionError) as error:
        rows.problems.append(_problem(path, None, f"the meta file cannot be read ({error})"))


def _fingerprint(file: BinaryIO, offset: int) -> int:
    """Tells an append from a rewrite by the two ends of what was read before."""
    length = min(offset, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    return xxh3_64_intdigest(head + file.read(length)) >> 1


def _drop_text(rows: Rows) -> None:
    for cursor in rows.cursors:
        cursor.is_without_text = True
    for prompt in rows.prompts:
        prompt.text = None
    for call in rows.calls:
        call.task_label = None
    for thread in rows.threads:
        thread.task_label = None
    for result in rows.call_results:
        result.refusal_detail = None
