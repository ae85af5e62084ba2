"""Streams the records of a JSONL file in bounded memory."""

from collections.abc import Callable, Iterator
from io import FileIO
from mmap import mmap

import msgspec

from sublens.transcripts.records import Record
from sublens.transcripts.repair import salvage

BLOCK_BYTES = 256 * 1024
# Records are handed out a few at a time, so that they are used and freed while still in the processor's cache.
SLICE_BYTES = 32 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024
_FAILURES = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_decoder = msgspec.json.Decoder(Record)


def line_buffer() -> mmap:
    """Room for the longest line, of which only the pages in use take memory. Reusing it saves page faults."""
    return mmap(-1, MAX_LINE_BYTES + BLOCK_BYTES)


class LineReader:
    """Reads from `offset`, which always stands just after the last record that was handed out."""

    def __init__(self, file: FileIO, offset: int, report: Callable[[int, str], None]) -> None:
        self.offset = offset
        self._file = file
        self._report = report
        self._counted_bytes = 0
        self._counted_lines = 0

    def blocks(self, buffer: mmap) -> Iterator[list[Record]]:
        """Records point into the buffer, so each list is good only until the next is asked for."""
        view, held = memoryview(buffer), 0
        while True:
            self._file.seek(self.offset + held)
            filled = held + self._file.readinto(view[held : held + BLOCK_BYTES])
            if filled == held:
                if held:
                    yield self._decode_unterminated(buffer[:held])
                return
            start, end = 0, buffer.rfind(b"\n", held, filled) + 1
            while start < end:
                stop = buffer.find(b"\n", start + SLICE_BYTES, end) + 1 or end
                records = self._decode(view[start:stop])
                self.offset += stop - start
                start = stop
                yield records
            held = filled - end
            if end:
                buffer.move(0, end, held)
            elif held >= MAX_LINE_BYTES:
                self._problem(self.offset, f"the line is longer than {MAX_LINE_BYTES >> 20} MB")
                if not self._skip_line():
                    return
                held = 0

    def _decode(self, lines: memoryview) -> list[Record]:
        try:
            return _decoder.decode_lines(lines)
        except _FAILURES:
            pass
        records, position = [], self.offset
        for line in bytes(lines[:-1]).split(b"\n"):
            try:
                records.append(_decoder.decode(line))
            except _FAILURES:
                for found in salvage(line):
                    if isinstance(found, str):
                        self._problem(position, found)
                    else:
                        records.append(found)
            position += len(line) + 1
        return records

    def _decode_unterminated(self, line: bytes) -> list[Record]:
        """A last line with no newline counts if it parses; otherwise it is still being written."""
        if any(isinstance(found, str) and "not valid JSON" in found for found in salvage(line)):
            return []
        records = self._decode(memoryview(line + b"\n"))
        self.offset += len(line)
        return records

    def _skip_line(self) -> bool:
        self._file.seek(self.offset + MAX_LINE_BYTES)
        while block := self._file.read(BLOCK_BYTES):
            if (newline := block.find(b"\n")) >= 0:
                self.offset = self._file.tell() - len(block) + newline + 1
                return True
        return False

    def _problem(self, position: int, problem: str) -> None:
        # Lines are counted only now, since most files have no problem to number.
        self._file.seek(self._counted_bytes)
        while block := self._file.read(min(BLOCK_BYTES, position - self._counted_bytes)):
            self._counted_bytes += len(block)
            self._counted_lines += block.count(b"\n")
        self._report(self._counted_lines + 1, problem)
