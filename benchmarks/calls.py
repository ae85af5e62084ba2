"""Times every table-returning method of `Usage` in one running process, and prints the medians as JSON."""

import inspect
import json
import statistics
import sys
import time
from collections.abc import Callable

import sublens


def main(runs: int) -> None:
    usage = sublens.open()
    busiest = """select agent_type from offers join descriptions using (description_id, agent_type)
                 where not is_built_in group by all order by count(*) filter (is_called) desc, 1 limit 1"""
    arguments = {
        "agent_type": usage.sql(busiest).item(),
        "run_id": usage.sql("select arg_max(run_id, turns) from agents").item(),
        "model": "claude-haiku-4-5",
        "table": "turns",
        "against": usage.sql("select min(started_at), median(started_at) from turns").row(0),
        "query": "select model, count(*) from turns group by all",
    }
    # A filter costs time to plan, and this one leaves all the rows to work on.
    filtered = usage.where(since="2000-01-01")
    variants = {f"cost(by={by})": (usage.cost, {"by": by}) for by in ("agent_type", "week", "trigger")}
    for name, method in inspect.getmembers(usage, inspect.ismethod):
        signature = inspect.signature(method)
        if not name.startswith("_") and "DataFrame" in str(signature.return_annotation):
            needed = [p.name for p in signature.parameters.values() if p.default is p.empty and p.kind != p.VAR_KEYWORD]
            variants[name] = method, {argument: arguments[argument] for argument in needed}
    # The calls take turns, so that a slow moment of the machine does not fall on one of them.
    rounds = [
        {name: [seconds(*call, scope) for scope in (usage, filtered)] for name, call in variants.items()}
        for _ in range(runs + 1)
    ]
    medians = {}
    for name in variants:
        plain, with_filter = map(statistics.median, zip(*(times[name] for times in rounds[1:]), strict=True))
        # A call that keeps something for the next one is charged its first time.
        medians[name] = {"first": rounds[0][name][0], "median": plain, "filtered": with_filter}
    print(json.dumps(medians))


def seconds(method: Callable, keywords: dict, usage: sublens.Usage) -> float:
    started = time.perf_counter()
    method.__func__(usage, **keywords)
    return time.perf_counter() - started


if __name__ == "__main__":
    main(int(sys.argv[1]))
