"""What a load found, in words."""

from dataclasses import dataclass, field
from pathlib import Path

from sublens.store.connection import Connection
from sublens.text import counted, printable

_PROBLEMS_SHOWN = 3
_NOUNS = {"sessions": "session", "prompts": "prompt", "turns": "turn", "calls": "delegation"}


@dataclass
class LoadSummary:
    db: Path
    files_by_path: dict[Path, int]
    files_read: int = 0
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    # Things that the user should know: empty paths, unreadable lines, format drift, a gap between loads.
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        new = (counted(count - self.before.get(noun, 0), noun) for noun, count in self.after.items())
        total = (counted(count, noun) for noun, count in self.after.items())
        lines = [f"Looked in {path}: {counted(count, 'file')}" for path, count in self.files_by_path.items()]
        lines.append(
            f"Read {counted(self.files_read, 'file')}. New: {', '.join(new)}" if self.files_read else "Nothing new"
        )
        lines.append(f"{self.db} holds {', '.join(total)}")
        return "\n".join(map(printable, [*lines, *self.notes]))


def count_rows(connection: Connection, conditions: dict[str, str] | None = None) -> dict[str, int]:
    counts = (
        f"(select count(*) from _facts.{name} where {conditions[name] if conditions else 'true'})" for name in _NOUNS
    )
    [row] = connection.execute(f"select {', '.join(counts)}").fetchall()
    return dict(zip(_NOUNS.values(), row, strict=True))


def health_notes(connection: Connection) -> list[str]:
    notes = []
    problems = connection.execute(f"""
        select concat_ws(':', file, line), problem, count(*) over () from _facts.problems
        order by file, line limit {_PROBLEMS_SHOWN}""").fetchall()
    if problems:
        notes.append(f"Could not read {problems[0][2]:,} of the lines or files; the table load_problems has all:")
        notes += [f"  {where}: {problem}" for where, problem, _ in problems]
    drift = connection.execute("select message from _derived.format_drift order by all").fetchall()
    return notes + [message for (message,) in drift]
