from datetime import UTC, datetime

import duckdb
import pytest
from genai_prices.data import providers
from pytest import approx

from builders import Transcript
from sublens import SublensError
from sublens.prices import price_key, read_prices

RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_write_5m": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "cache_read": "cache_read_mtok",
}
DAYS = ("2026-03-12", "2026-03-13", "2026-04-30", "2026-05-01", "2026-10-06", "2026-10-07", "2027-01-01")
# For each model that differs from genai-prices: the days on which it does, and why.
KNOWN_DIFFERENCES = {
    "claude-2": (DAYS, "Retired before Claude Code could use it."),
    price_key("claude-v1"): (DAYS, "Retired before Claude Code could use it."),
    "claude-3-sonnet": (DAYS, "Claude Code never offered it."),
    "claude-mythos-5": (DAYS, "genai-prices lacks it."),
    "claude-mythos-5-1": (DAYS, "genai-prices lacks it."),
    "claude-sonnet-4-5": (DAYS[3:], "genai-prices keeps the long-prompt tier after the end of its beta."),
    "claude-sonnet-5-5": (DAYS[:5], "genai-prices lacks the cache read price from before the cut."),
}
NEW_MODEL = "input = 1\noutput = 2\ncache_write_5m = 3\ncache_write_1h = 4\ncache_read = 5\n"


def price_on(day):
    moment = datetime.fromisoformat(day).replace(tzinfo=UTC)
    return {price.model: price for price in read_prices() if price.valid_from <= moment < price.valid_until}


def our_rates(price):
    rates = {}
    for name in RATES:
        factor = price.long_output_factor if name == "output" else price.long_input_factor
        rate = getattr(price, name)
        rates[name] = [rate] if factor == 1 else [rate, price.long_prompt_tokens, round(rate * factor, 9)]
    return rates


def their_rates(model, day):
    prices = model.get_prices(datetime.fromisoformat(day).replace(tzinfo=UTC))
    rates = {}
    for name, key in RATES.items():
        rate = getattr(prices, key) or 0
        tiers = [float(value) for tier in getattr(rate, "tiers", ()) for value in (tier.start, tier.price)]
        rates[name] = [float(getattr(rate, "base", rate)), *tiers]
    return rates


def test_the_table_differs_from_genai_prices_only_where_we_know_why():
    models = next(provider for provider in providers if provider.id == "anthropic").models
    differences = {}
    for day in DAYS:
        ours = {name: our_rates(price) for name, price in price_on(day).items()}
        theirs = {price_key(model.id): their_rates(model, day) for model in models}
        for name in ours.keys() | theirs.keys():
            if ours.get(name) != theirs.get(name):
                differences[name] = (*differences.get(name, ()), day)
    assert differences == {name: days for name, (days, _) in KNOWN_DIFFERENCES.items()}


def test_every_shipped_price_names_its_source():
    assert not [price.model for price in read_prices() if "prices.toml" in price.source]


@pytest.mark.parametrize(
    "model",
    [
        "claude-sonnet-4-5-20250929",
        "claude-sonnet-4-5[1m]",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-sonnet-4-5@20250929",
        "anthropic/Claude-Sonnet-4.5",
    ],
)
def test_every_providers_id_finds_the_same_row(model):
    assert price_key(model) == "claude-sonnet-4-5"


def test_each_kind_of_charge_is_priced_also_for_plain_duckdb(claude, load):
    million = {"input_tokens": 1_000_000, "output_tokens": 0}
    split = {"ephemeral_5m_input_tokens": 1_000_000, "ephemeral_1h_input_tokens": 2_000_000}
    cached = {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 1_000_000}
    advice = {"type": "advisor_message", "model": "claude-opus-5-6", **million}
    cases = [
        ("claude-opus-5-6", million | {"output_tokens": 1_000_000}, 24),
        ("claude-opus-5-6", cached | {"cache_creation_input_tokens": 3_000_000, "cache_creation": split}, 21.2),
        ("claude-opus-5-6", cached | {"cache_creation_input_tokens": 1_000_000}, 5.2),
        ("claude-opus-5-6", million | {"speed": "fast", "inference_geo": "us"}, 8.8),
        ("claude-opus-5-6", million | {"inference_geo": "us", "server_tool_use": {"web_search_requests": 3}}, 4.43),
        ("claude-haiku-5-5", {"input_tokens": 100_000, "output_tokens": 1_000_000}, 0.51),
        ("claude-haiku-5-5", cached | {"cache_read_input_tokens": 100_001, "output_tokens": 1_000_000}, 2.50500005),
        ("claude-sonnet-5-6", million | {"iterations": [{"type": "message", **million}, advice]}, 6),
        ("claude-sonnet-5-5", cached, 0.2),
        ("claude-next", million, None),
    ]
    session = Transcript(claude, at="2026-10-06T23:00:00Z")
    for model, usage, _ in cases:
        session.reply(model=model, usage=usage)
    session.clock.tick(3600)
    session.reply(model="claude-sonnet-5-5", usage=cached)
    query = "select sum(cost_usd) as usd from turns group by started_at order by started_at"
    usage = load(session)
    costs = usage.sql(query)["usd"].to_list()
    assert costs == approx([*(usd for *_, usd in cases), 0.1])
    copy = usage.db.with_name("copy.duckdb")
    copy.write_bytes(usage.db.read_bytes())
    with duckdb.connect(copy, read_only=True) as plain:
        assert [usd for (usd,) in plain.execute(query).fetchall()] == approx(costs)


def test_own_prices_and_a_discount_correct_history(session, load, own_prices):
    session.reply(model="glm-5")
    session.reply()
    assert load(session).cost()["unpriced_turns"].item() == 1
    own_prices(f'\ufeffdiscount = 0.2\n\n[[price]]\nmodel = "GLM-5"\n{NEW_MODEL}'.replace("\n", "\r\n"))
    usage = load()
    assert dict(usage.cost("model").select("model", "cost_usd").iter_rows()) == approx(
        {"glm-5": 0.00012 * 0.8, "claude-sonnet-5-6": 0.0003 * 0.8}
    )
    assert "your own prices, less your discount of 20%" in usage.cost_answer()


def test_a_model_id_that_is_also_the_name_of_another_price_is_priced_once(session, load, own_prices):
    session.reply(model="claude-own-0")
    own_prices("".join(f'[[price]]\nmodel = "{name}"\n{NEW_MODEL}' for name in ("claude-own", "claude-own-0-0")))
    assert load(session).sql("select cost_usd from turns").rows() == [(approx(0.00012),)]


def test_dated_overrides_apply_by_date_whatever_their_order(own_prices):
    entry = '[[price]]\nmodel = "claude-opus-5-6"\nsince = {}\ninput = {}\n'
    own_prices(entry.format("2026-12-01", 1) + entry.format('"2026-11-01"', 2))
    prices = [price_on(day)["claude-opus-5-6"] for day in ("2026-10-31", "2026-11-01", "2026-12-01")]
    assert [(price.input, price.output) for price in prices] == [(4, 20), (2, 20), (1, 20)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("discount = 20", r"key 'discount'.*< 1"),
        ("[[prices]]", "unknown key 'prices'. Did you mean 'price'"),
        ("[price]", "key 'price': Expected `array`"),
        ("discount = ", "cannot be read"),
        ("[[price]]\ninput = 1", "price 1: .*`model`"),
        ('[[price]]\nmodel = " "', "key 'model'"),
        (
            '[[price]]\nmodel = "claude-opus-5"\nouput = 1',
            "'claude-opus-5': unknown key 'ouput'. Did you mean 'output'",
        ),
        ('[[price]]\nmodel = "claude-opus-5"\ninput = -1', r"key 'input'.*>= 0"),
        ('[[price]]\nmodel = "claude-opus-5"\ninput = nan', "key 'input'"),
        ('[[price]]\nmodel = "claude-opus-5"\ninput = "$5"', "key 'input': Expected `float"),
        ('[[price]]\nmodel = "claude-opus-5"\nsince = "May"', "key 'since'"),
        ('[[price]]\nmodel = "claude-opus-5"\ndiscount = 0.1', "goes above the first"),
        ('[[price]]\nmodel = "claude-opus-5"\nlong_input_factor = 2', "needs the key 'long_prompt_tokens'"),
        ('[[price]]\nmodel = "claude-opsu-5"\ninput = 1', "needs output, .* Did you mean 'claude-opus-5'"),
    ],
)
def test_a_mistake_is_named_with_its_file_key_and_cause(own_prices, content, message):
    own_prices(content)
    with pytest.raises(SublensError, match=f"prices.toml.*{message}"):
        read_prices()
