"""Did each run get the model that it was meant to get, and which step chose it?"""

import re
from typing import Any

import polars as pl

from sublens.analysis.scope import Frame, Names, Scope, as_list, in_one_reading
from sublens.analysis.what_if import priced_models
from sublens.prices import family, price_key

_EVIDENCE = (
    *("agent_type", "is_built_in", "client_version", "declared_model", "asked_model", "parent_model"),
    *("model", "models", "requested_model"),
)
_VERDICT = ("decided_by", "mismatch", "expected_model", "other_model")
_BUILT_IN_MODELS = {"Explore": "haiku", "claude-code-guide": "haiku", "statusline-setup": "sonnet"}
_EXPLORE_INHERITS_FROM = [2, 1, 198]


def run_models(scope: Scope) -> Frame:
    """One row per run: the model declared, the model asked for, the parent's, and the `model` that answered first.

    `decided_by` is the step of Claude Code's order that explains it: fork, call, definition, built-in or parent.
    It is NULL where the data shows none, as when CLAUDE_CODE_SUBAGENT_MODEL was set. `mismatch` is NULL, or one of
    "not as asked", "not as declared", "call overrode definition", "changed during the run" and "not as requested".
    Internal runs are left out.

        usage.where(agent_type="Explore").run_models()
    """
    return _resolved(scope).select(
        *("run_id", "session_id", "project", "member", "agent_type", "started_at", "declared_model", "asked_model"),
        *("parent_model", "model", "models", "decided_by", "mismatch", "cost_usd"),
    )


def model_resolution(scope: Scope, by: Names | None = "agent_type") -> Frame:
    """`run_models` in short: how many runs came to each model by each way.

    `by` takes agent_type, project and member.

        usage.model_resolution()
    """
    groups = _groups(scope, by)
    keys = [*groups, "declared_model", "asked_model", "model", "decided_by", "mismatch"]
    ways = _resolved(scope).group_by(keys).agg(runs=pl.len().cast(pl.Int64), cost_usd=_known_sum("cost_usd"))
    return ways.sort(*groups, -pl.col("runs"), *keys[len(groups) :], nulls_last=True)


@in_one_reading
def model_mismatches(scope: Scope, by: Names | None = None) -> Frame:
    """Agents whose runs were answered by another `model` than the `expected_model`, the most costly first.

    `mismatch` gives the kind, as in `run_models`. `inherit` is no mismatch, nor is any version of an alias's family.
    `extra_usd` is what the runs cost above the same tokens on the expected model; it is negative if they cost less.
    `by` splits the rows further by project or member.

        usage.where(since="30d").model_mismatches()
    """
    groups = _groups(scope, [*as_list(by), "agent_type"])
    keys = [*groups, "mismatch", "declared_model", "asked_model", "expected_model", "model"]
    runs = _resolved(scope).filter(pl.col("mismatch").is_not_null()).with_columns(model="other_model")
    return (
        runs.join(_extra_costs(scope, runs), on="run_id", how="left")
        .group_by(keys)
        .agg(
            runs=pl.len().cast(pl.Int64),
            cost_usd=_known_sum("cost_usd"),
            extra_usd=_known_sum("extra_usd"),
            unpriced_turns=pl.col("unpriced_turns").sum(),
            first_at=pl.col("started_at").min(),
            last_at=pl.col("started_at").max(),
        )
        .sort(-pl.col("extra_usd"), -pl.col("runs"), *keys, nulls_last=True)
    )


def _groups(scope: Scope, by: Names | None) -> list[str]:
    return list(scope.grouping(by, {name: name for name in ("agent_type", "project", "member")}))


def _known_sum(column: str) -> pl.Expr:
    return pl.when(pl.col(column).count() > 0).then(pl.col(column).sum())


def _extra_costs(scope: Scope, runs: Frame) -> Frame:
    choices = priced_models(scope) if runs.height else {}
    extras = [pl.DataFrame(schema={"run_id": pl.String, "extra_usd": pl.Float64})]
    for (expected,), group in runs.group_by("expected_model"):
        if name := choices.get(price_key(expected)):
            query = """
                select t.run_id, sum(t.cost_usd - other.cost_usd) as extra_usd
                from archive.main.turns t join _derived.turns_priced_as($model) other using (turn_id)
                where t.kind = 'response' and t.run_id in (select unnest(string_split($run_ids, ' '))) group by all"""
            extras.append(scope.sql(query, model=name, run_ids=" ".join(group["run_id"])))
    return pl.concat(extras)


def _resolved(scope: Scope) -> Frame:
    runs = scope.sql("""
        with runs as (select *, coalesce(parent_run_id, session_id) as thread from agents where origin <> 'internal'),
        responses as (
            select coalesce(run_id, session_id) as thread, run_id, started_at, model, requested_model
            from _derived.unpriced_turns where kind = 'response' and model is not null
              and thread in (select unnest([run_id, thread]) from runs)
        ),
        firsts as (
            select thread, run_id, model, min(started_at) as first_at, min(requested_model) as requested_model
            from responses group by all
        ),
        -- Most threads keep to one model, and then its first response tells the same as all of them.
        models_in_use as (
            select thread, first_at as started_at, model from firsts
            union all
            select thread, started_at, model
            from responses semi join (select thread from firsts group by all having count(*) > 1) using (thread)
        ),
        answers as (
            select run_id, list(model order by first_at, model) as models,
                   arg_min(requested_model, (first_at, model)) as requested_model
            from firsts where run_id is not null group by run_id
        )
        select a.run_id, session_id, project, member, coalesce(agent_type, '(unknown)') as agent_type, a.started_at,
               is_built_in, client_version, declared_model, asked_model, parent.model as parent_model,
               models[1] as model, models, answers.requested_model, cost_usd, unpriced_turns
        from runs a
        asof left join models_in_use parent on parent.thread = a.thread and parent.started_at <= a.started_at
        left join answers on answers.run_id = a.run_id
        order by a.started_at, a.run_id""")
    # Many runs share their evidence, so each case is judged once.
    cases = runs.select(_EVIDENCE).unique()
    verdicts = [(_deciding_step(case), *_mismatch(case)) for case in cases.iter_rows(named=True)]
    judged = cases.hstack(pl.DataFrame(verdicts, schema=dict.fromkeys(_VERDICT, pl.String), orient="row"))
    return runs.join(judged, on=_EVIDENCE, nulls_equal=True, maintain_order="left")


def _deciding_step(run: dict[str, Any]) -> str | None:
    model, asked, declared = run["model"], run["asked_model"], run["declared_model"]
    if model is None:
        return None
    is_parents = _is_met(run["parent_model"], model)
    if run["agent_type"] == "fork":
        return "fork" if is_parents else None
    if asked and not _inherits(asked):
        return "call" if _is_met(asked, model) else None
    if not asked and declared and not _inherits(declared):
        return "definition" if _is_met(declared, model) else None
    if not asked and _is_met(_built_in_model(run), model):
        return "built-in"
    # Without its definition, a custom agent on its parent's model may just as well have declared that model.
    return "parent" if is_parents and (asked or declared or run["is_built_in"]) else None


def _mismatch(run: dict[str, Any]) -> tuple[str | None, str | None, str | None]:
    """Its kind, the model expected and the one that answered instead."""
    first, *later = run["models"] or [None]
    asked, declared = (None, None) if run["agent_type"] == "fork" else (run["asked_model"], run["declared_model"])
    checks = [
        ("not as asked", asked, first),
        ("call overrode definition" if asked and _deciding_step(run) else "not as declared", declared, first),
        ("not as requested", run["requested_model"], first),
        *(("changed during the run", first, model) for model in later),
    ]
    return next((check for check in checks if _is_met(*check[1:]) is False), (None, None, None))


def _is_met(wish: str | None, model: str | None) -> bool | None:
    """None where the names cannot tell: `inherit`, a Bedrock profile, or an alias that a gateway maps elsewhere."""
    if not wish or not model:
        return None
    wanted = price_key(wish)
    if wanted == price_key(model):
        return True
    if not family(wanted) or not family(model):
        return None
    if wanted == family(wanted):
        return wanted == family(model)
    return False if wanted.startswith("claude-") else None


def _inherits(wish: str) -> bool:
    return price_key(wish) == "inherit"


def _built_in_model(run: dict[str, Any]) -> str | None:
    version = [int(number) for number in re.findall(r"\d+", run["client_version"] or "")]
    if not run["is_built_in"] or (run["agent_type"] == "Explore" and version >= _EXPLORE_INHERITS_FROM):
        return None
    return _BUILT_IN_MODELS.get(run["agent_type"])
