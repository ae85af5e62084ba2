"""Writes a bundle. Columns leave only by the allowlists in `facts.py`."""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import msgspec

from sublens.errors import SublensError
from sublens.store.bundle_format import BUNDLE_VERSION, FORMAT_NAME, MANIFEST, Manifest
from sublens.store.connection import Connection, first_line, reading
from sublens.store.facts import FACTS
from sublens.store.quoting import literal
from sublens.store.selection import IN_RUN, TOUCHED, WHOLE, Selection, choose


def write_bundle(db: Path, path: Path, selection: Selection, member: str | None, with_text: bool) -> Manifest:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with reading(db) as connection, TemporaryDirectory(dir=path.parent, prefix=".sublens-") as folder:
            rows = {}
            # Written aside and moved, so that a shared folder never shows half a bundle.
            draft = Path(folder, "bundle")
            with zipfile.ZipFile(draft, "w") as bundle:
                for name, source in _sources(connection, selection, member, with_text).items():
                    fact, part = FACTS[name], Path(folder, f"{name}.parquet")
                    columns = [*fact.exported.split(), *fact.text.split() * with_text, "parser_version"]
                    query = f"select {', '.join(columns)} from ({source})"
                    copy = f"copy ({query}) to {literal(part)} (format parquet, compression zstd)"
                    [(rows[name],)] = connection.execute(copy).fetchall()
                    bundle.write(part, part.name)
                members = [
                    name
                    for (name,) in connection.execute(
                        "select distinct member from shared_coverage order by 1"
                    ).fetchall()
                ]
                manifest = Manifest(
                    FORMAT_NAME, BUNDLE_VERSION, members, selection.since, selection.until, with_text, rows
                )
                bundle.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
            draft.replace(path)
            return manifest
    except (OSError, duckdb.IOException) as error:
        raise SublensError(f"Cannot write {path}: {getattr(error, 'strerror', None) or first_line(error)}") from None


def _sources(connection: Connection, selection: Selection, member: str | None, with_text: bool) -> dict[str, str]:
    work = choose(connection, selection)
    local = literal(member) if member else "(select local_member from _facts.archive)"
    since, until = (literal(bound) if bound else "null" for bound in (selection.since, selection.until))
    contexts = f"(context_id in {TOUCHED} or context_id in (from chosen_runs))"
    places = f"place_id in (select unnest([0, place_id, home_id]) from _facts.sessions where thread_id in {TOUCHED})"
    # Earlier requests of a session go too, without their text: they decide what was primed and on offer.
    before_the_end = selection._replace(since=None)
    connection.execute(f"""
        create temp table shared_passages as from _facts.passages
            where {contexts} and ({before_the_end.during("seen_at")} or context_id in (from chosen_runs))
              and (kind = 'plan_mode' or delegation_phrases is not null
                   or passage_id in (select passage_id from _derived.namings));
        create temp table shared_listings as from _facts.listings where {contexts};
        create temp table shared_definitions as
            select * replace (if(file is null, member, {local}) as member) from _facts.definitions
            where {places};
        create temp table shared_rosters as from _facts.rosters semi join shared_listings using (roster_id);
        create temp table shared_descriptions as from _facts.descriptions where description_id in (
            select unnest(description_ids) from shared_rosters union select description_id from shared_definitions);
        create temp table shared_namings as from _derived.namings semi join shared_passages using (passage_id)
            where agent_type in (
                select agent_type from shared_descriptions
                union select agent_type from _derived.delegations semi join chosen_calls using (tool_use_id));
        create temp table shared_coverage as
            select if(is_local, {local}, member) as member, greatest(covered_from, {since}) as covered_from,
                   least(covered_until, {until}) as covered_until
            from members
            where member in (select member from _derived.sessions where thread_id in (from main_threads))""")
    sources = {name: f"from _facts.{name} where {condition}" for name, condition in work.items()}
    # The program of a shell command is part of what was typed.
    command = "command" if with_text else "if(command like '!%', '!', command)"
    made = "(select max(parser_version) from _facts.sessions) as parser_version"
    return sources | {
        "prompts": f"select * replace ({command} as command) {sources['prompts']}",
        # Links made from the text of a task are settled here, so that no hash of it leaves.
        "links": f"""select {_hashed("thread_id", "tool_use_id")} as link_id, *, {made}
                     from _derived.thread_calls where {IN_RUN}""",
        "passages": "from shared_passages",
        "namings": f"select {_hashed('passage_id', 'agent_type', 'cues')} as naming_id, *, {made} from shared_namings",
        "listings": "from shared_listings",
        "client_totals": f"from _facts.client_totals where thread_id in {WHOLE}",
        "threads": f"from _facts.threads where {IN_RUN} or thread_id in {TOUCHED}",
        "sessions": f"""select * replace (if(is_from_bundle, member, {local}) as member, true as is_from_bundle)
                        from _facts.sessions where thread_id in {TOUCHED}""",
        "definitions": "from shared_definitions",
        "denials": f"from _facts.denials where {places}",
        "rosters": "from shared_rosters",
        "descriptions": "from shared_descriptions",
        "names": f"""from _facts.names where agent_type in (
            select agent_type from shared_descriptions union select agent_type from _derived.threads where {IN_RUN}
            union select coalesce(agent_type, 'general-purpose') from _facts.calls
            where tool_use_id in (from chosen_calls))""",
        "coverage": f"""select {_hashed("member", "epoch(covered_from)", "epoch(covered_until)")} as coverage_id, *,
                        {made} from shared_coverage where covered_from <= covered_until""",
    }


def _hashed(*columns: str) -> str:
    return f"(md5_number_lower(concat_ws(' ', {', '.join(columns)})) >> 1)::bigint"
