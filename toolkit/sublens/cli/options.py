"""Options that mean the same on every command."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sublens.text import printable

if TYPE_CHECKING:
    from sublens.analysis.scope import Scope
    from sublens.store.summary import LoadSummary

F = TypeVar("F", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


database_options = _together(
    click.option("--db", metavar="FILE", help="The database. Default: SUBLENS_DB, or the one in your data folder."),
    click.option("--sample", is_flag=True, help="Use the synthetic sample, in a database of its own."),
)
no_load_option = click.option("--no-load", is_flag=True, help="Do not update the database first.")
selection_options = _together(
    click.option("--since", metavar="DAY", help="First day, such as 2026-12-21, yesterday or 30d."),
    click.option("--until", metavar="DAY", help="Last day, included."),
    click.option("--project", multiple=True, metavar="NAME", help="Only this project. Can be repeated."),
    click.option("--session", "session_id", multiple=True, metavar="ID", help="Only this session. Can be repeated."),
    click.option("--timezone", metavar="ZONE", help="Such as Asia/Tokyo. Default: the settings', or this machine's."),
)
member_option = click.option("--member", multiple=True, metavar="NAME", help="Only this member. Can be repeated.")
filter_options = _together(
    selection_options,
    member_option,
    click.option("--agent-type", multiple=True, metavar="NAME", help="Only this agent. Can be repeated."),
    click.option("--week-start", metavar="DAY", help="First day of the week. Default: the settings', or monday."),
)
format_option = click.option(
    "--format", "format_", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True
)


def scope_of(db: str | None, sample: bool, no_load: bool, **filters: Any) -> "Scope":
    """What the shared options select, after updating the database unless told not to."""
    from sublens import places
    from sublens.analysis.scope import Scope
    from sublens.settings import read_settings
    from sublens.store.archive import make_current
    from sublens.store.connection import exists

    path = places.database(db, sample=sample)
    if no_load and (exists(path) or not sample):
        make_current(path, read_settings())
    else:
        for note in load_with_progress(path, [places.sample_folder()] if sample else [], needed_next="polars").notes:
            click.echo(printable(note), err=True)
    return Scope.of(path).where(**filters)


def load_with_progress(db: Path, paths: Sequence[str | Path], **options: Any) -> "LoadSummary":
    from sublens.store.loader import load

    with _progress_bar() as progress:
        return load(db, paths, progress=progress if sys.stderr.isatty() else None, **options)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Appears only if there is more to do after the first batch."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and done < total:
                bars.append(stack.enter_context(click.progressbar(length=total, label="Loading", file=sys.stderr)))
            for bar in bars:
                bar.update(done - bar.pos)

        yield advance
