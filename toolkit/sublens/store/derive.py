"""Rebuilds everything that is a judgement and not a fact: links, outcomes, triggers, prices, views."""

from functools import cache
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from sublens.prices import Price, family, price_files, price_key, read_prices
from sublens.settings import Settings, local_member
from sublens.store.connection import FORMAT_VERSION, Connection
from sublens.store.tables import spill_rows

_SQL = Path(__file__).parents[1] / "sql"
# Each step may read those before it.
_STEPS = (
    *("sessions", "definitions", "names", "thread_calls", "thread_runs", "run_facts", "lineage", "runs", "threads"),
    *("rosters", "listings", "prompts", "calls", "tellings", "told", "delegations", "format_drift", "rates"),
)
_VIEWS = (
    *("sessions", "prompts", "prices", "turns", "tool_calls", "agents", "delegations", "models"),
    *("descriptions", "offers", "definitions", "members", "load_problems", "format_drift", "trial_runs"),
)


class _Model(Struct):
    model: str
    price_key: str
    family: str | None


class _Alias(Struct):
    known_as: str
    project: str


@cache
def code_digest() -> int:
    """Changes when an upgrade of sublens changes what is derived."""
    return xxh3_64_intdigest(b"".join(map(Path.read_bytes, sorted(_SQL.glob("*/*.sql")))), FORMAT_VERSION) >> 1


def settings_digest(settings: Settings) -> int:
    prices = b"".join(map(Path.read_bytes, price_files()))
    return xxh3_64_intdigest(prices + repr((settings.member, settings.projects)).encode()) >> 1


def derive(connection: Connection, settings: Settings, scratch: Path) -> None:
    [(stored_code, stored_settings)] = connection.execute(
        "select code_digest, settings_digest from _facts.archive"
    ).fetchall()
    digests = code_digest(), settings_digest(settings)

    def fill(name: str, row: type[Struct], rows: list[Struct]) -> None:
        connection.execute(f"create or replace table _derived.{name} as from {spill_rows(scratch / name, row, rows)}")

    if (stored_code, stored_settings) != digests:
        fill("prices", Price, [*read_prices()])
        fill("aliases", _Alias, [_Alias(*pair) for pair in settings.projects.items()])
        connection.execute(
            "update _facts.archive set code_digest = ?, settings_digest = ?, local_member = ?",
            [*digests, local_member(settings)],
        )
    models = connection.execute("select distinct model from _facts.turns where model is not null").fetchall()
    fill("models", _Model, [_Model(model, price_key(model), family(model)) for (model,) in models])
    # This frees the blocks that a large load has left cached. A standing limit could make a step fail.
    connection.execute("set memory_limit = '128MB'; reset memory_limit")
    for step in _STEPS:
        connection.execute(_read("derived", step))
    if stored_code != digests[0]:
        for view in _VIEWS:
            connection.execute(_read("views", view))


def _read(folder: str, name: str) -> str:
    return (_SQL / folder / f"{name}.sql").read_text(encoding="utf-8")
