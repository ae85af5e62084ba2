from typing import Any

import click

from sublens.cli.options import database_options, filter_options, format_option, no_load_option, scope_of
from sublens.cli.output import print_frame


@click.command()
@click.argument("run_id", required=False)
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="Runs to list.")
@database_options
@no_load_option
@filter_options
@format_option
def runs(run_id: str | None, limit: int, format_: str, **options: Any) -> None:
    """List the dearest subagent runs, or one run's tool calls.

    RUN_ID is an id from the list, or its first letters.

    \b
    Examples:
      sublens runs --agent-type Explore --since 30d
      sublens runs da16b365
    """
    scope = scope_of(**options)

    from sublens.analysis.run_cost import dearest_runs
    from sublens.analysis.session import run_tool_calls

    found = run_tool_calls(scope, run_id) if run_id else dearest_runs(scope, limit)
    print_frame(found.drop("member", "session_id", strict=False) if format_ == "table" else found, format_)
