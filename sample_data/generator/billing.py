"""Token counts, list prices and the client's running total."""

from collections import Counter
from typing import Any, NamedTuple

OPUS = "claude-opus-5-6"
SONNET = "claude-sonnet-5-6"
HAIKU = "claude-haiku-5-5"


class Tokens(NamedTuple):
    input: int
    output: int
    cache_write_5m: int
    cache_write_1h: int
    cache_read: int


# Billionths of a dollar per token: whole numbers add up the same on every Python.
_PRICES = {
    OPUS: Tokens(4_000, 20_000, 5_000, 8_000, 200),
    SONNET: Tokens(2_000, 10_000, 2_500, 4_000, 100),
    HAIKU: Tokens(100, 500, 125, 200, 10),
}
_HAIKU_LONG_PROMPT = 100_000
_HAIKU_LONG_PROMPT_FACTOR = 5


class Bill:
    """Adds up responses by model."""

    def __init__(self) -> None:
        self.tokens: dict[str, Counter[str]] = {}
        self.nano_usd: Counter[str] = Counter()

    def add(self, model: str, tokens: Tokens) -> int:
        """Charge one response; returns its price in billionths of a dollar."""
        price = sum(count * rate for count, rate in zip(tokens, _PRICES[model], strict=True))
        if model == HAIKU and sum(tokens) - tokens.output > _HAIKU_LONG_PROMPT:
            price *= _HAIKU_LONG_PROMPT_FACTOR
        self.tokens.setdefault(model, Counter()).update(tokens._asdict())
        self.nano_usd[model] += price
        return price

    def add_side_requests(self, percent: int) -> None:
        """Charge what a client pays for and never records, such as titles and suggestions."""
        nano_usd = self.nano_usd.total() * percent // 100
        rates = _PRICES[OPUS]
        self.add(OPUS, Tokens(0, nano_usd // 4 // rates.output, 0, 0, nano_usd * 3 // 4 // rates.cache_read))

    def cost_state(self) -> dict[str, Any]:
        """The totals as a `cost-state` record spells them."""
        return {
            "totalCostUSD": self.nano_usd.total() / 1e9,
            "modelUsage": {
                model: {
                    "inputTokens": tokens["input"],
                    "outputTokens": tokens["output"],
                    "cacheReadInputTokens": tokens["cache_read"],
                    "cacheCreationInputTokens": tokens["cache_write_5m"] + tokens["cache_write_1h"],
                    "costUSD": self.nano_usd[model] / 1e9,
                }
                for model, tokens in self.tokens.items()
            },
            "hasUnknownModelCost": False,
        }
