"""Gets what can be trusted out of JSON that failed to parse."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from sublens.transcripts.records import ATTACHMENT_TYPES, BLOCK_TYPES, RECORD_TYPES, Record

T = TypeVar("T")

MAX_NESTING = 200
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type)"\s*:')
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_BETWEEN_RECORDS = re.compile(r"[\s\ufeff\x00]*")
# Each try may read to the end of the line, so their number is bounded.
_MAX_RESTARTS = 64
_lenient_record = msgspec.json.Decoder(Record, strict=False)
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda name: None)


def salvage(line: bytes) -> Iterator[Record | str]:
    """The records in a line, and a sentence for each part of it that is lost."""
    text = line.decode("utf-8", "replace")
    position = restarts = 0
    while (position := _BETWEEN_RECORDS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, position = _lenient.raw_decode(text, position)
            if not isinstance(value, dict):
                yield "the line is JSON, but not an object"
                return
            # After damage, an object without a session is a piece of the broken record.
            if not restarts or "sessionId" in value:
                yield from _record(value)
        except RecursionError:
            yield f"the line is nested more than {MAX_NESTING} levels deep"
            return
        except ValueError as error:
            if not restarts:
                yield f"the line is not valid JSON ({getattr(error, 'msg', 'a number is too long')})"
            # A client that crashed mid-line appends its next record to the stump.
            restart = _RECORD_START.search(text, position + 1)
            if restart is None or (restarts := restarts + 1) > _MAX_RESTARTS:
                return
            position = restart.start()


def decode_part(decoder: "msgspec.json.Decoder[T]", raw: msgspec.Raw | bytes) -> T:
    """Decodes a deferred field, whose text was not checked when the line was read."""
    try:
        return decoder.decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return _conform(decoder, _lenient.decode(bytes(raw).decode("utf-8-sig", "replace")))[0]


def _record(value: dict[str, Any]) -> Iterator[Record | str]:
    kind = value.get("type")
    if isinstance(kind, str) and kind not in RECORD_TYPES:
        return
    # A new sort of attachment or progress may use a field's name for something else, and that is no loss.
    detail = value.get("attachment" if kind == "attachment" else "data")
    is_read = kind not in ("attachment", "progress", "system") or (
        isinstance(detail, dict) and ("agentId" in detail or str(detail.get("type")) in ATTACHMENT_TYPES)
    )
    if isinstance(message := value.get("message"), dict) and isinstance(blocks := message.get("content"), list):
        message["content"] = [b for b in blocks if not isinstance(b, dict) or b.get("type") in BLOCK_TYPES]
    try:
        record, dropped = _conform(_lenient_record, value)
    except msgspec.DecodeError as error:
        yield f"the record cannot be read ({error})"
        return
    yield from dropped if is_read else ()
    yield record


def _conform(decoder: "msgspec.json.Decoder[T]", value: Any) -> tuple[T, list[str]]:
    """Drops fields of an unexpected type one by one, and says which."""
    dropped: list[str] = []
    while True:
        try:
            return decoder.decode(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))), dropped
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `$")
            steps: list[Any] = [name or int(index) for name, index in _PATH_STEP.findall(path)]
            if not steps or len(dropped) >= _MAX_RESTARTS:
                raise
            # Counts that are partly wrong would give a wrong price, so all become unknown.
            steps = steps[: steps.index("usage") + 1] if "usage" in steps else steps
            holder = value
            for step in steps[:-1]:
                holder = holder[step]
            del holder[steps[-1]]
            dropped.append(f"field {path.strip('.`')} was ignored ({cause})")
