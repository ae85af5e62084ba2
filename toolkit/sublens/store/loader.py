"""Brings the archive up to date with the files on disk."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from sublens.errors import SublensError
from sublens.settings import Settings, read_settings
from sublens.store.archive import Archive, is_current, make_current, updating
from sublens.store.connection import Connection, exists, reading, scratch_folder
from sublens.store.definitions import find_definitions, save_definitions
from sublens.store.discovery import Found, default_places, discover
from sublens.store.projects import Project, add_projects
from sublens.store.records import Source
from sublens.store.retention import retention_notes
from sublens.store.summary import LoadSummary, count_rows, health_notes
from sublens.transcripts.keys import key
from sublens.transcripts.location import UNREAD, Job, claude_home, displayed
from sublens.transcripts.rows import PARSER_VERSION, Cursor

# Called with the bytes read so far and the bytes to read.
Progress = Callable[[int, int], None]
# A load with nothing new writes only if the last one is this old.
_STALE_SECONDS = 3600


@dataclass
class _Plan:
    transcripts: list[Job]
    bundles: list[Job]
    sources: list[Source]
    homes: set[str]
    # Files that could not be read last time and are gone now.
    cleared_file_ids: list[int] = field(default_factory=list)
    is_needed: bool = True


def load(
    db: Path,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    scheduler: str | None = None,
    progress: Progress | None = None,
    needed_next: str | None = None,
) -> LoadSummary:
    """Loads the paths, each of which must hold something; with none, those loaded before or the usual places.

    The module `needed_next` is imported while DuckDB works, which leaves Python idle.
    """
    settings = read_settings()
    remembered = []
    if exists(db):
        make_current(db)
        with reading(db) as connection:
            sources = connection.execute("select unhex(path_hex) from _facts.sources").fetchall()
        remembered = [Path(os.fsdecode(path)) for (path,) in sources]
    asked = [Path(os.path.expanduser(path)) for path in paths] or sorted(remembered) or default_places()
    found = discover(Path(os.path.realpath(path)) for path in asked)
    summary = LoadSummary(db, found.counts)
    for path in (path for path, count in found.counts.items() if not count):
        summary.notes.append(f"{path} holds no transcripts." if os.path.exists(path) else f"{path} does not exist.")
    if paths and summary.notes:
        raise SublensError(summary.notes[0])

    # A Claude Code folder matters even when the client has deleted all of its transcripts.
    emptied = [str(root / "projects") for root, count in found.counts.items() if not count and root in remembered]
    new_sources = [path for path, count in found.counts.items() if count and path not in remembered]
    plan = _Plan(
        [*found.transcripts.values()],
        [*found.bundles.values()],
        [Source(displayed(str(path)), bytes(path).hex()) for path in new_sources],
        {home for home in map(claude_home, [*found.transcripts, *emptied]) if home},
    )
    if exists(db):
        with reading(db) as connection:
            _leave_out_unchanged(connection, plan, found, settings, summary)
            if not plan.is_needed and not scratch_folder(db).exists():
                summary.after = summary.before
                summary.notes += health_notes(connection)
                return summary
    _update(db, plan, settings, scheduler, progress, needed_next, summary)
    return summary


def _leave_out_unchanged(
    connection: Connection, plan: _Plan, found: Found, settings: Settings, summary: LoadSummary
) -> None:
    current = f"_facts.cursors where parser_version = {PARSER_VERSION}"
    if settings.store_prompt_text:
        current += " and is_without_text is null"
    elif connection.execute("from _facts.prompts where text is not null limit 1").fetchall():
        summary.notes.append("store_prompt_text is off, but text loaded before is kept until `sublens forget`.")
    signatures: dict[int, int] = dict(connection.execute(f"select file_id, signature from {current}").fetchall())

    def changed(jobs: list[Job]) -> dict[int, Job]:
        by_id = ((key(job.path), job) for job in jobs)
        return {id_: job for id_, job in by_id if job.signature == UNREAD or signatures.get(id_) != job.signature}

    jobs = changed(plan.transcripts)
    if jobs:
        resumable = f'select file_id, signature, "offset", fingerprint, state from {current} and {_among(jobs)}'
        for cursor in connection.execute(resumable).fetchall():
            jobs[cursor[0]] = jobs[cursor[0]]._replace(cursor=Cursor(*cursor))
    plan.transcripts, plan.bundles = [*jobs.values()], [*changed(plan.bundles).values()]
    plan.cleared_file_ids = [
        file_id
        for file_id, file in connection.execute(
            f"select file_id, file from _facts.problems semi join (from {current} and signature = 0) using (file_id)"
        ).fetchall()
        if file_id not in jobs and any(Path(file).is_relative_to(root) for root in found.counts)
    ]
    [(loaded_at, digest)] = connection.execute(
        "select coalesce(epoch(loaded_at), epoch(now())), definitions_digest from _facts.archive"
    ).fetchall()
    summary.before = count_rows(connection)
    summary.notes += retention_notes(plan.homes, (time.time() - loaded_at) / 86400)
    plan.is_needed = (
        any((plan.transcripts, plan.bundles, plan.sources, plan.cleared_file_ids))
        or time.time() - loaded_at > _STALE_SECONDS
        or not is_current(connection, settings)
        or digest != find_definitions(connection, plan.homes).digest()
    )


def _update(
    db: Path,
    plan: _Plan,
    settings: Settings,
    scheduler: str | None,
    progress: Progress | None,
    needed_next: str | None,
    summary: LoadSummary,
) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from sublens.store.workers import parsing

    with parsing(plan.transcripts, settings.store_prompt_text, scheduler) as batches, updating(db) as archive:
        summary.before = count_rows(archive.connection)
        if plan.bundles:
            from sublens.store.bundle_reader import add_bundles

            add_bundles(archive, plan.bundles)
        projects: dict[str, Project] = {}
        done, total = 0, sum(job.size for job in plan.transcripts)
        _drop(
            archive,
            "cursors",
            [key(job.path) for job in (*plan.transcripts, *plan.bundles)] + plan.cleared_file_ids,
        )
        reread, problems = plan.cleared_file_ids, []
        for parsed in batches:
            add_projects(parsed.sessions, projects)
            archive.add_rows("sessions", parsed.sessions)
            problems.append(parsed.tables.pop("problems", bytearray()))
            for name, encoded in parsed.tables.items():
                archive.add_encoded(name, encoded)
            reread = reread + parsed.reread_file_ids
            if progress:
                progress(done := done + parsed.bytes_read, total)
        _drop(archive, "problems", reread)
        for encoded in filter(None, problems):
            archive.add_encoded("problems", encoded)
        archive.add_rows("cursors", [Cursor(key(job.path), job.signature) for job in plan.bundles])
        archive.add_rows("sources", plan.sources)
        archive.merge()
        save_definitions(archive, find_definitions(archive.connection, plan.homes))
        archive.connection.execute("update _facts.archive set loaded_at = now()")
        with ThreadPoolExecutor(1) as meanwhile:
            if needed_next:
                meanwhile.submit(import_module, needed_next)
            archive.settle()
        summary.files_read = len(plan.transcripts) + len(plan.bundles)
        summary.after = count_rows(archive.connection)
        summary.notes += health_notes(archive.connection)


def _drop(archive: Archive, name: str, file_ids: list[int]) -> None:
    if file_ids and archive.connection.execute(f"from _facts.{name} limit 1").fetchall():
        archive.connection.execute(f"delete from _facts.{name} where {_among(file_ids)}")


def _among(file_ids: list[int] | dict[int, Job]) -> str:
    """One string parses far faster than a list of thousands of literals."""
    return f"file_id in (select unnest('{list(file_ids)}'::bigint[]))"
