"""The dated price table: the shipped list, then the user's prices.toml on top."""

import re
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from sublens.errors import SublensError
from sublens.places import config_folder
from sublens.settings import convert, read_toml

Rate = Annotated[float, Meta(ge=0, le=1e6)]
_TOKEN_RATES = ("input", "output", "cache_write_5m", "cache_write_1h", "cache_read")
_BEGINNING, _END = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Entry(Struct):
    model: str
    since: date | None = None
    input: Rate | None = None
    output: Rate | None = None
    cache_write_5m: Rate | None = None
    cache_write_1h: Rate | None = None
    cache_read: Rate | None = None
    web_search: Rate | None = None
    fast_factor: Rate | None = None
    us_factor: Rate | None = None
    long_prompt_tokens: Annotated[int, Meta(ge=0, le=2**40)] | None = None
    long_input_factor: Rate | None = None
    long_output_factor: Rate | None = None
    source: str | None = None


class PriceFile(Struct):
    discount: Annotated[float, Meta(ge=0, lt=1)] = 0
    price: list[dict[str, Any]] = msgspec.field(default_factory=list)


class Price(Struct):
    model: str
    valid_from: datetime
    valid_until: datetime
    input: float
    output: float
    cache_write_5m: float
    cache_write_1h: float
    cache_read: float
    source: str
    web_search: float = 0.01
    fast_factor: float = 1
    us_factor: float = 1.1
    long_prompt_tokens: int | None = None
    long_input_factor: float = 1
    long_output_factor: float = 1
    discount: float = 0


def price_files() -> list[Path]:
    files = [Path(__file__).with_name("prices.toml"), config_folder() / "prices.toml"]
    return [path for path in files if path.exists()]


def price_key(model: str) -> str:
    """One name for a model's Anthropic, Bedrock and Vertex ids, dated or not."""
    name = re.sub(r"^.*[./](?=claude-)|\[\w+\]$", "", model.strip().lower())
    if not name.startswith("claude-"):
        return name
    name = re.sub(r"(?:[-@]\d{8}|-latest|-v\d+(?::\d+)?|@\w+)+$", "", name)
    return name.replace(".", "-").removesuffix("-0")


def family(model: str) -> str | None:
    found = re.search("opus|sonnet|haiku|fable|mythos", model.lower())
    return found[0] if found else None


def read_prices() -> list[Price]:
    periods: dict[str, list[Price]] = {}
    discount = 0.0
    for path in price_files():
        file = convert(read_toml(path), PriceFile, str(path))
        discount = file.discount
        for number, table in enumerate(file.price, 1):
            where = f"{path}, price {table.get('model', number)!r}"
            entry = convert(table, Entry, where)
            model = price_key(entry.model)
            periods[model] = _apply(entry, periods.get(model, []), where)
    return [replace(price, discount=discount) for prices in periods.values() for price in prices]


def _apply(entry: Entry, periods: list[Price], where: str) -> list[Price]:
    since = datetime.combine(entry.since, time(), UTC) if entry.since else _BEGINNING
    changes = {name: value for name, value in asdict(entry).items() if value is not None and name != "since"}
    changes |= {"model": price_key(entry.model), "source": entry.source or "your prices.toml"}
    if not periods or (entry.since and since < periods[0].valid_from):
        if missing := [name for name in _TOKEN_RATES if name not in changes]:
            raise SublensError(f"{where}: the model has no earlier price, so it needs {', '.join(missing)}")
        return [Price(valid_from=since, valid_until=periods[0].valid_from if periods else _END, **changes), *periods]
    before = [replace(p, valid_until=min(p.valid_until, since)) for p in periods if p.valid_from < since]
    return before + [replace(p, valid_from=max(p.valid_from, since), **changes) for p in periods if p.valid_until > since]
