"""What the archive says about the model to use, and about what a run will cost."""

from typing import NamedTuple

from sublens.analysis.scope import Scope
from sublens.prices import family, price_key
from sublens.text import counted

_RECENT = 100
# For want of history: a first request of this size, read again by each later step.
_ASSUMED_INPUT_TOKENS, _ASSUMED_OUTPUT_TOKENS = 25_000, 400


class Estimate(NamedTuple):
    run_usd: float
    basis: str


def usual_model(scope: Scope) -> str | None:
    """The model that answered most of the user's latest typed prompts."""
    models = scope.sql(f"""
        with latest as (
            select arg_min(coalesce(t.requested_model, t.model), t.started_at) as model
            from archive.main.turns t
            join archive.main.prompts p using (prompt_id)
            join archive.main.sessions s on s.session_id = p.session_id
            where t.run_id is null and t.kind = 'response' and p.is_scripted is not true and s.folder is not null
            group by prompt_id order by max(p.sent_at) desc, prompt_id limit {_RECENT}
        )
        select model from latest where model is not null group by model order by count(*) desc, model""")
    return next(iter(models["model"]), None)


def estimate_run(scope: Scope, model: str | None, max_steps: int) -> Estimate | None:
    """The cost of one run, or None where the model or its price is unknown."""
    if model is None:
        return None
    name = price_key(model)
    # A run is a new session, so it is like the opening steps of past ones.
    count, mean = scope.sql(
        f"""
        with openings as (
            select t.session_id, t.started_at, t.cost_usd, m.name, m.family
            from archive.main.turns t join models m using (model)
            where t.run_id is null and t.kind = 'response'
            window session as (partition by t.session_id order by t.started_at)
            qualify row_number() over session <= $steps and t.prompt_id = first(t.prompt_id) over session
        )
        select count(*), avg(cost_usd)
        from (select sum(cost_usd) as cost_usd from openings
              where $name in (name, family) and cost_usd is not null
              group by session_id order by max(started_at) desc limit {_RECENT})""",
        steps=max_steps,
        name=name,
    ).row(0)
    if count:
        return Estimate(mean, f"from the opening steps of {counted(count, 'past session')}")
    assumed = scope.sql(
        """select max($input * (cache_write_5m + ($steps - 1) * cache_read) + $steps * $output * output) / 1e6
           from prices where (model = $name or $is_alias and contains(model, $name))
                         and valid_from <= now() and now() < valid_until""",
        input=_ASSUMED_INPUT_TOKENS,
        output=_ASSUMED_OUTPUT_TOKENS,
        steps=max_steps,
        name=name,
        is_alias=name == family(name),
    ).item()
    basis = f"assuming {_ASSUMED_INPUT_TOKENS:,} tokens of context and every step used"
    return None if assumed is None else Estimate(assumed, basis)
