"""Charts of the models that ran."""

import polars as pl

from sublens.charts import groups, theme
from sublens.charts.breakdown import caveats, dimensions, stacked_bars
from sublens.errors import SublensError
from sublens.text import did_you_mean

_MEASURES = {"turns": "turns", "tokens": "tokens", "cost": "cost_usd"}


def model_mix(mix: pl.DataFrame, measure: str = "cost") -> theme.Chart:
    """Draws `usage.model_mix(by=...)`: each model's share of the `measure`, which is cost, turns or tokens.

    With no `by`, it shows all three.
    """
    if measure not in _MEASURES:
        raise SublensError(f"Cannot draw the mix of {measure!r}. {did_you_mean(measure, _MEASURES)}")
    names = dimensions(mix, "model")
    heading = (
        f"Models' share of {measure}, by {groups.heading(names[0])}"
        if names
        else "Models' share of turns, tokens and cost"
    )
    if mix.is_empty():
        return theme.empty(heading)
    if names:
        bars = stacked_bars(mix, names[0], "model", _MEASURES[measure], measure, as_shares=True)
    else:
        shares = mix.select("model", turns="turn_share", tokens="token_share", cost="cost_share")
        bars = stacked_bars(
            shares.unpivot(index="model", variable_name="measure"),
            "measure",
            "model",
            "value",
            "the total",
            as_shares=True,
        )
    return bars.properties(title=theme.title(heading, caveats(mix) if measure == "cost" else ""))
