"""The SQL that the cost analyses share: how turns are grouped and counted, and the classes of token."""

from collections.abc import Mapping

AGENT = """case when run_id is null then '(main thread)' when origin = 'internal' then '(internal)'
                else coalesce(agent_type, '(unknown)') end"""
TOKENS = "context_tokens + output_tokens"
TURN_COUNTS = """count(distinct run_id) as runs, count(*) as turns, count(*) - count(cost_usd) as unpriced_turns,
                 count(*) filter (not is_output_final) as unfinalised_turns"""
# For each class, the column of turns that counts it. Its cost is in <class>_cost_usd.
TOKEN_CLASSES = {
    name: f"{name}_tokens" for name in ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h")
} | {"web_search": "web_searches"}


def _of_run(value: str) -> str:
    return f"case when run_id is null then '(main thread)' when origin = 'internal' then '(internal)' else {value} end"


RUN_DIMENSIONS = {
    "agent_type": AGENT,
    "project": "project",
    "member": "member",
    "session_id": "session_id",
    "origin": "coalesce(origin, '(main thread)')",
    "outcome": _of_run("outcome"),
    "depth": "if(run_id is null, 0, depth)",
}
TURN_DIMENSIONS = RUN_DIMENSIONS | {
    "thread": _of_run("'subagents'"),
    "trigger": _of_run("""coalesce("trigger", if(origin in ('skill', 'workflow', 'subtask'), '(no call)',
                                                 '(unknown)'))"""),
    "model": "coalesce(model, '(unknown)')",
    "family": "coalesce(family, '(other)')",
    "speed": "speed",
    "effort": "effort",
    "kind": "kind",
    "prompt_id": "prompt_id",
    "run_id": "run_id",
}

# A turn in the period may belong to a run that began before it, so these tables are not filtered.
_JOINS = {
    ("outcome", "depth"): "(select run_id, outcome, depth from archive.main.agents) using (run_id)",
    ("trigger",): """(select run_id, arg_min("trigger", (is_resume, called_at, tool_use_id)) as "trigger"
                      from archive.main.delegations group by run_id) using (run_id)""",
    ("family",): "(select model, family from models) using (model)",
}


def turns_with(grouping: Mapping[str, str]) -> str:
    """The from clause of the turns, joined only to what this grouping needs."""
    return " left join ".join(["turns", *(join for names, join in _JOINS.items() if grouping.keys() & names)])


def sums_by_class() -> str:
    """An aggregate that gives a list with the amount and cost of each class, to unnest after grouping."""
    return "[{}]".format(
        ", ".join(
            f"{{'token_class': '{name}', 'amount': sum({column})::bigint, 'class_usd': sum({name}_cost_usd)}}"
            for name, column in TOKEN_CLASSES.items()
        )
    )


def column_list(grouping: Mapping[str, str]) -> str:
    """The grouping's names as the start of a select list, for a query over one that has computed them."""
    return "".join(f'"{name}", ' for name in grouping)


def same_group(grouping: Mapping[str, str], left: str, right: str) -> str:
    """A join condition that also pairs the rows whose name is NULL."""
    return " and ".join(f'{left}."{name}" is not distinct from {right}."{name}"' for name in grouping) or "true"
