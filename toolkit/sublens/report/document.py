"""The report as an object, and the formats that it can be written in."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from sublens.analysis.scope import Scope
from sublens.errors import SublensError
from sublens.periods import Day
from sublens.report import opening
from sublens.report.contents import Contents, gather
from sublens.report.findings import Finding, findings
from sublens.report.markdown import to_markdown
from sublens.report.period import choose_period
from sublens.report.wording import plain
from sublens.text import printable_json

JSON_VERSION = 1
_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".json": "json"}


@dataclass(frozen=True, repr=False)
class Report:
    """A finished report. A notebook shows it; `save` writes it to a file."""

    contents: Contents
    findings: list[Finding]

    def to_html(self) -> str:
        """One page with its charts inside. It makes no request."""
        from sublens.report.html import to_html

        return to_html(self.contents, self.findings, is_page=True)

    def to_markdown(self) -> str:
        """Text and tables, for a pull request or a chat."""
        return to_markdown(self.contents, self.findings)

    def to_json(self) -> str:
        """The numbers unrounded, with null for what is unknown. docs/report.md lists the keys."""
        contents = self.contents
        document = {
            "version": JSON_VERSION,
            "period": asdict(contents.period) | {"timezone": contents.timezone},
            "filters": contents.filters,
            "notes": [plain(note) for note in opening.notes(contents)],
            "headline": contents.headline if opening.headlines(contents) else None,
            "comparison": contents.comparison,
            "is_quiet": not any(finding.is_new for finding in self.findings),
            "findings": [
                {key: plain(value) if isinstance(value, str) else value for key, value in asdict(finding).items()}
                for finding in self.findings
            ],
            "tables": {name: frame.to_dicts() for name, frame in contents.tables.items()},
        }
        text = msgspec.json.format(msgspec.json.encode(document)).decode()
        return "".join(printable_json(line) + "\n" for line in text.split("\n"))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes a file whose extension gives the format: .html, .md or .json. Returns its path.

        `{period}` in the name becomes the week, such as 2026-W52. Missing folders are made.
        """
        target = Path(os.fspath(path).replace("{period}", self.contents.period.name)).expanduser()
        text = getattr(self, f"to_{format_of(target)}")()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8", newline="\n")
        except OSError as error:
            raise SublensError(f"Cannot write {target}: {error.strerror}.") from None
        return target

    def _repr_html_(self) -> str:
        from sublens.report.html import to_html

        return to_html(self.contents, self.findings, is_page=False)

    def __repr__(self) -> str:
        return self.to_markdown()


def report(scope: Scope, week: Day | None = None, *, with_text: bool = False) -> Report:
    """What changed in a week, what it cost and what to do about it.

    `week` is an ISO week such as "2026-W52", or any day in it. Without one, the period is that of `where`, or else
    the last complete week; if that is empty, the latest week with data. With several members it has a row for each.
    Task labels, description texts and the names of instruction files stay out unless `with_text` is true.

        usage.where(project="shop").report("2026-W52").save("report.html")
    """
    contents = gather(scope, choose_period(scope, week), with_text=with_text)
    return Report(contents, findings(contents))


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's extension stands for."""
    if (found := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise SublensError(f"Cannot tell the format of {path}. End the name in .html, .md or .json.")
    return found
