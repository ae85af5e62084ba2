"""What would the same tokens have cost on another model?"""

import re

from sublens.analysis.billing import TURN_DIMENSIONS, turns_with
from sublens.analysis.scope import Frame, Names, Scope, in_one_reading, ordering, selected
from sublens.errors import SublensError
from sublens.prices import family, price_key
from sublens.store.quoting import literal
from sublens.text import did_you_mean


@in_one_reading
def what_if(scope: Scope, model: str, by: Names | None = "agent_type") -> Frame:
    """Reprices past turns as if `model` had answered them. It assumes the same tokens and says nothing of quality.

    `model` is an id, or an alias such as "haiku" for the newest model of that family that your data has used.
    `by` takes what `cost` takes, except token_class. `change_usd` leaves out the `unpriced_turns`, which lack
    a price on one of the two models.

        usage.where(agent_type="Explore").what_if("haiku")
    """
    grouping = scope.grouping(by, TURN_DIMENSIONS, time="started_at")
    choices = priced_models(scope)
    if price_key(model) not in choices:
        raise SublensError(f"No price is known for {model!r}. {did_you_mean(model, choices)}")
    name = literal(choices[price_key(model)])
    return scope.sql(f"""
        select {selected(grouping)} {name} as what_if_model, count(distinct run_id) as runs,
               sum(cost_usd) as cost_usd, sum(other_usd) as what_if_usd, sum(other_usd - cost_usd) as change_usd,
               change_usd / nullif(sum(cost_usd) filter (other_usd is not null), 0) as change_share,
               count(*) - count(other_usd - cost_usd) as unpriced_turns
        from {turns_with(grouping)}
        join (select turn_id, cost_usd as other_usd from _derived.turns_priced_as({name})) using (turn_id)
        group by all order by {ordering(grouping, "abs(change_usd)")}""")


def priced_models(scope: Scope) -> dict[str, str]:
    """From each name that has a price, aliases included, to its row in the price table."""
    prices = scope.sql("select distinct model, model in (select price_key from _derived.models) from prices")
    used = dict(prices.iter_rows())
    oldest_first = sorted(used, key=lambda name: (used[name], [int(part) for part in re.findall(r"\d+", name)], name))
    return {alias: name for name in oldest_first if (alias := family(name))} | {name: name for name in used}
