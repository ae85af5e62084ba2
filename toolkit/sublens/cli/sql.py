from typing import Any

import click

from sublens.cli.options import database_options, filter_options, format_option, scope_of
from sublens.cli.output import print_frame


@click.command()
@click.argument("query")
@database_options
@filter_options
@format_option
def sql(query: str, format_: str, **options: Any) -> None:
    """Query the database with DuckDB's SQL. It is opened read-only.

    \b
    Example:
      sublens sql "select agent_type, count(*) from delegations group by all" --since 30d
    """
    print_frame(scope_of(no_load=True, **options).sql(query), format_)
