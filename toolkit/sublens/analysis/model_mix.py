"""Which models run?"""

import polars as pl

from sublens.analysis.cost import cost
from sublens.analysis.scope import Frame, Names, Scope, as_list


def model_mix(scope: Scope, by: Names | None = None) -> Frame:
    """The models that answered, with their shares of turns, tokens and cost within each value of `by`.

    `by` takes what `cost` takes, such as week, agent_type, project or member.

        usage.model_mix(by="week")
    """
    groups = [name for name in dict.fromkeys(as_list(by)) if name != "model"]

    def share(column: str) -> pl.Expr:
        whole = pl.col(column).sum()
        return (pl.col(column) / (whole.over(groups) if groups else whole)).fill_nan(None)

    costs = cost(scope, [*groups, "model"])
    if groups:
        costs = costs.with_row_index().sort(pl.col("index").min().over(groups), "index")
    return costs.select(
        *groups,
        "model",
        "runs",
        "turns",
        share("turns").alias("turn_share"),
        "tokens",
        share("tokens").alias("token_share"),
        "cost_usd",
        share("cost_usd").alias("cost_share"),
        "unpriced_turns",
        "unfinalised_turns",
        "is_lower_bound",
    )
