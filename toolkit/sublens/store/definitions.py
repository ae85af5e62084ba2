"""Keeps the history of the agent files that the loaded sessions could see."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sublens.definitions.places import PRECEDENCE, DefinitionFile, home_files, managed_files, project_files
from sublens.definitions.settings import deny_rules, json_or_none, settings_files
from sublens.places import sample_folder
from sublens.store.connection import Connection
from sublens.store.records import DefinitionVersion, Denial
from sublens.transcripts.keys import key
from sublens.transcripts.location import displayed

if TYPE_CHECKING:
    from sublens.store.archive import Archive

# The files that sessions see, by the `place_id` of a project folder or a Claude Code folder.
Places = dict[int, list[DefinitionFile]]
_EVERYWHERE = 0
_SETTINGS_FILES = ("settings.json", "settings.local.json")
# A checkout gives the sample's files today's date, but they stand for its whole period.
_SAMPLE_SAVED_AT = datetime(2026, 1, 1, tzinfo=UTC)


class OnDisk(NamedTuple):
    places: Places
    denials: list[Denial]

    def digest(self) -> int:
        marks = [(place, str(file.path), _saved(file.path)) for place, files in self.places.items() for file in files]
        return key(str((sorted(marks), sorted(denial.denial_id for denial in self.denials))))


def find_definitions(connection: Connection, homes: set[str]) -> OnDisk:
    cwds = connection.execute("select distinct cwd from _facts.sessions where cwd is not null").fetchall()
    folders = [folder for (folder,) in cwds if os.path.isabs(folder) and os.path.isdir(folder)]
    places = {key(folder): project_files(Path(folder)) for folder in folders}
    places |= {key(home): home_files(Path(home)) for home in homes}
    settings = [(key(folder), Path(folder, ".claude", name)) for folder in folders for name in _SETTINGS_FILES]
    settings += [(key(home), path) for home in homes for path in settings_files(Path(home), None)]
    denials = [
        Denial(key(f"{place} {rule}"), place, rule)
        for place, path in settings
        for rule in (re.sub("^Task", "Agent", written) for written in deny_rules(json_or_none(path)))
        if rule.partition("(")[0] == "Agent"
    ]
    return OnDisk(places | {_EVERYWHERE: managed_files()}, denials)


def save_definitions(archive: "Archive", on_disk: OnDisk) -> None:
    digest, places = on_disk.digest(), on_disk.places
    if archive.connection.execute(f"from _facts.archive where definitions_digest = {digest}").fetchall():
        return
    archive.connection.execute(f"update _facts.archive set definitions_digest = {digest}")
    rows = _versions_on_disk(archive, places) if any(places.values()) else []
    archive.add_rows("definitions", [*rows, *_removals(archive.connection, places)])
    archive.add_rows("denials", on_disk.denials)


def _saved(path: Path) -> int:
    try:
        return path.stat().st_ctime_ns ^ path.stat().st_size
    except OSError:
        return 0


def _versions_on_disk(archive: "Archive", places: Places) -> list[DefinitionVersion]:
    import msgspec

    from sublens.definitions.history import versions
    from sublens.transcripts.attachments import description_row
    from sublens.transcripts.secrets import masked_values
    from sublens.transcripts.words import name_row

    history = versions(list({file for files in places.values() for file in files}))
    sample, rows, descriptions = os.path.realpath(sample_folder()), [], {}
    for place, files in places.items():
        for position, file in enumerate(files):
            path, precedence = str(file.path), PRECEDENCE.index(file.scope) * 100_000 + position
            for saved_at, definition in (
                [(_SAMPLE_SAVED_AT, version.definition) for version in history[file][-1:]]
                if path.startswith(sample)
                else history[file]
            ):
                version_id = key(f"{place} {path} {saved_at} {definition}")
                row = DefinitionVersion(version_id, place, key(path), displayed(path), file.scope, precedence, saved_at)
                if definition:
                    description = description_row(definition.agent_type, definition.description, False)
                    descriptions[description.description_id] = description
                    row.agent_type, row.description_id = definition.agent_type, description.description_id
                    row.model = definition.model
                    row.frontmatter = msgspec.json.encode(masked_values(definition.fields)).decode()
                rows.append(row)
    archive.add_rows("descriptions", descriptions.values())
    archive.add_rows("names", [name_row(description.agent_type) for description in descriptions.values()])
    return rows


def _removals(connection: Connection, places: Places) -> list[DefinitionVersion]:
    """A file that is gone is dated to the last load that saw it, so that no later offer is inferred from it."""
    present = {(place, key(str(file.path))) for place, files in places.items() for file in files}
    latest = connection.execute("""
        select place_id, file_id, file, scope, precedence, epoch(greatest(saved_at, loaded_at)) + 0.001
        from _facts.definitions, _facts.archive
        where file is not null
        qualify row_number() over (partition by place_id, file_id order by saved_at desc) = 1
            and agent_type is not null""").fetchall()
    return [
        DefinitionVersion(
            key(f"{place} {file} {at}"), place, file_id, file, scope, rank, datetime.fromtimestamp(at, UTC)
        )
        for place, file_id, file, scope, rank, at in latest
        if place in places and (place, file_id) not in present
    ]
