"""Removes rows for good: from the file's bytes, and from every later load."""

from pathlib import Path

from sublens.settings import read_settings
from sublens.store.archive import Archive
from sublens.store.connection import Connection, reading, scratch_folder, writing
from sublens.store.facts import FACTS, tombstone
from sublens.store.migrations import create_archive
from sublens.store.selection import IN_RUN, TOUCHED, WHOLE, Selection, choose
from sublens.store.summary import count_rows


def preview(db: Path, selection: Selection) -> dict[str, int]:
    with reading(db) as connection:
        return count_rows(connection, _conditions(connection, selection))


def forget(db: Path, selection: Selection) -> dict[str, int]:
    """DuckDB leaves deleted rows in its file, so what stays is copied to a new one."""
    with writing(db, replace=True) as connection:
        connection.execute("use previous")
        gone = _conditions(connection, selection)
        counts = count_rows(connection, gone)
        tombstones = (f"select {tombstone(name)} from _facts.{name} where {where}" for name, where in gone.items())
        connection.execute(f"""
            create temp table tombstones as from _facts.forgotten union {" union ".join(tombstones)};
            -- A later request in the session is still primed by one that is forgotten.
            create temp table still_priming as from _facts.passages
                where ({gone["passages"]}) and context_id in {TOUCHED} and context_id not in {WHOLE};
            create temp table still_named as from _derived.namings semi join still_priming using (passage_id);
            use archive""")
        create_archive(connection)
        connection.execute("""
            insert into _facts.forgotten from tombstones;
            update _facts.archive set loaded_at = (select loaded_at from previous._facts.archive)""")
        archive = Archive(connection, scratch_folder(db), read_settings())
        for name, fact in FACTS.items():
            if fact.needed_if and name not in gone:
                connection.execute(f"""insert into _facts.forgotten select {tombstone(name)} from previous._facts.{name}
                                       where ({fact.needed_if}) is not true""")
            archive.add_query(name, f"from previous._facts.{name}")
        connection.execute("""
            insert into _facts.passages by name
                select -passage_id as passage_id, context_id, seen_at, kind, parser_version from still_priming
                where kind = 'plan_mode' or passage_id in (select passage_id from still_named);
            insert into _facts.namings by name
                select -(md5_number_lower(concat(passage_id, agent_type, cues)) >> 1)::bigint as naming_id,
                       -passage_id as passage_id, agent_type, cues
                from still_named""")
        archive.settle()
        return counts


def _conditions(connection: Connection, selection: Selection) -> dict[str, str]:
    work = choose(connection, selection)
    prompts = f"prompt_id in (select prompt_id from _facts.prompts where {work['prompts']})"
    # What a forgotten prompt led to goes with it, even after midnight.
    turns = f"{work['turns']} or {prompts}"
    passages = f"""passage_id > 0 and ({prompts} or context_id in {TOUCHED} and {selection.during("seen_at")})
                   or context_id in {WHOLE} or context_id in (from chosen_runs)"""
    threads = f"{IN_RUN} or thread_id in {WHOLE}"
    files = f"select file from _facts.threads where {threads}"
    every_member = "select member from _derived.sessions group by member"
    return work | {
        "turns": turns,
        "tool_calls": f"turn_id in (select turn_id from _facts.turns where {turns})",
        "links": f"{IN_RUN} or tool_use_id in (from chosen_calls)",
        "passages": passages,
        "namings": f"passage_id in (select passage_id from _facts.passages where {passages})",
        "listings": f"context_id in {WHOLE} or context_id in (from chosen_runs)",
        "client_totals": f"thread_id in {TOUCHED}",
        "threads": threads,
        "sessions": f"thread_id in {WHOLE}",
        "coverage": f"member in ({every_member} having bool_and(thread_id in {WHOLE}))",
        "problems": f"file in ({files})",
    }
