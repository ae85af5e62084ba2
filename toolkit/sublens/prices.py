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
from sublens.text import did_you_mean

Rate = Annotated[float, Meta(ge=0, le=1e6)]
OWN_SOURCE = "your prices.toml"
_TOKEN_RATES = ("input", "output", "cache_write_5m", "cache_write_1h", "cache_read")
_BEGINNING, _END = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Entry(Struct):
    model: Annotated[str, Meta(pattern=r"\S")]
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


def own_price_file() -> Path:
    return config_folder() / "prices.toml"


def price_files() -> list[Path]:
    files = [Path(__file__).with_name("prices.toml"), own_price_file()]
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
    """Every model's prices, as periods that do not overlap."""
    periods: dict[str, list[Price]] = {}
    discount = 0.0
    for path in price_files():
        file = convert(read_toml(path), PriceFile, str(path))
        discount = file.discount
        entries = [_entry(table, f"{path}, price {table.get('model', n)!r}") for n, table in enumerate(file.price, 1)]
        # By date, so that their order in the file does not matter.
        for entry, where in sorted(entries, key=lambda pair: pair[0].since or date.min):
            periods[price_key(entry.model)] = _apply(entry, periods, where)
    return [replace(price, discount=discount) for prices in periods.values() for price in prices]


def _entry(table: dict[str, Any], where: str) -> tuple[Entry, str]:
    if "discount" in table:
        raise SublensError(f"{where}: key 'discount' applies to all models, so it goes above the first [[price]].")
    return convert(table, Entry, where), where


def _apply(entry: Entry, known: dict[str, list[Price]], where: str) -> list[Price]:
    model = price_key(entry.model)
    since = datetime.combine(entry.since, time(), UTC) if entry.since else _BEGINNING
    changes = {name: value for name, value in asdict(entry).items() if value is not None and name != "since"}
    changes |= {"model": model, "source": entry.source or OWN_SOURCE}
    if periods := known.get(model, []):
        after = [replace(p, valid_from=max(p.valid_from, since), **changes) for p in periods if p.valid_until > since]
    elif missing := [name for name in _TOKEN_RATES if name not in changes]:
        raise SublensError(f"{where}: a new model needs {', '.join(missing)}. {did_you_mean(model, known)}")
    else:
        after = [Price(valid_from=since, valid_until=_END, **changes)]
    if any(p.long_prompt_tokens is None and (p.long_input_factor, p.long_output_factor) != (1, 1) for p in after):
        raise SublensError(f"{where}: a long-prompt factor needs the key 'long_prompt_tokens'.")
    return [replace(p, valid_until=min(p.valid_until, since)) for p in periods if p.valid_from < since] + after
