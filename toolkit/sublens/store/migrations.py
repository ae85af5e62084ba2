"""Creates the stored tables, and brings those of an older format up to date."""

from sublens.store.connection import FORMAT_VERSION, Connection
from sublens.store.facts import FACTS, create_table

# The SQL at key N turns format N into N + 1. It runs in the transaction of the update that needs it.
MIGRATIONS: dict[int, str] = {}


def create_archive(connection: Connection) -> None:
    connection.execute(f"""
        create schema _facts;
        create schema _derived;
        create table _facts.archive (
            format_version integer, code_digest bigint, settings_digest bigint, definitions_digest bigint,
            loaded_at timestamptz, local_member text
        );
        insert into _facts.archive (format_version) values ({FORMAT_VERSION});
        create table _facts.forgotten (tombstone ubigint);
        {";".join(map(create_table, FACTS))}
    """)


def migrate(connection: Connection, version: int) -> None:
    for step in range(version, FORMAT_VERSION):
        connection.execute(MIGRATIONS[step])
        connection.execute(f"update _facts.archive set format_version = {step + 1}")
