"""Trigger rates by how descriptions are written."""

import polars as pl

from sublens.analysis.intervals import rates
from sublens.analysis.scope import Scope, in_one_reading
from sublens.analysis.scorecard import trigger_rate
from sublens.definitions.tokens import estimate_tokens

_text, _tokens = pl.col("description"), pl.col("description_tokens")
# For each feature, its values in order, and the first condition that holds gives a description its value.
_FEATURES = {
    "length": {"under 25 tokens": _tokens < 25, "25 to 100 tokens": _tokens <= 100, "over 100 tokens": pl.lit(True)},
    "use proactively": {
        "says so": _text.str.contains(r"(?i)proactive|must be used|積極的に|プロアクティブ|必ず(?:使|呼|利用)"),
        "does not": pl.lit(True),
    },
    "examples": {
        "has some": _text.str.contains(
            r"(?i)<example|\bexamples?\s*:|\bfor example\b|\be\.g\.|例[:：]|例えば|たとえば"
        ),
        "has none": pl.lit(True),
    },
    "language": {
        "Japanese": _text.str.contains(r"[\p{Hiragana}\p{Katakana}]"),
        "other script": _text.str.count_matches(r"\p{Latin}") * 2 < _text.str.count_matches(r"\p{L}"),
        "English or other Latin": pl.lit(True),
    },
}


@in_one_reading
def wording(scope: Scope) -> pl.DataFrame:
    """Trigger rates of custom agents by the length, "use proactively", examples and language of their descriptions.

    This is an association and no cause: agents differ above all in how often their kind of work comes up.
    `agents` says how many are behind each rate. The 95% interval counts agents, not prompts, as independent,
    and is NULL for a single one.

        usage.wording()
    """
    texts = scope.sql("select description_id, description from descriptions where is_built_in is not true")
    card = (
        trigger_rate(scope, by=None)
        .join(texts, on="description_id")
        .with_columns(prompts="untold_offers", description_tokens=_text.map_elements(estimate_tokens, pl.Int64))
    )
    counts = pl.concat(
        card.select(
            *("agent_type", "prompts", "chosen"),
            feature=pl.lit(feature),
            value=pl.coalesce(pl.when(condition).then(pl.lit(value)) for value, condition in values.items()),
        )
        for feature, values in _FEATURES.items()
    )
    order = pl.Enum([value for values in _FEATURES.values() for value in values])
    return (
        rates(counts, ["feature", "value"], cluster="agent_type")
        .rename({"clusters": "agents", "prompts": "untold_offers"})
        .select("feature", "value", "agents", "untold_offers", "chosen", "rate", "rate_low", "rate_high")
        .sort(pl.col("value").cast(order))
    )
