from typing import Any

import click

from sublens.cli.options import database_options, member_option, no_load_option, scope_of, selection_options


@click.command()
@selection_options
@member_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
@database_options
@no_load_option
def forget(yes: bool, **options: Any) -> None:
    """Delete from the archive for good, after showing what will go.

    Transcripts are not touched, and no later load brings the rows back.

    \b
    Example:
      sublens forget --project client-work --until 2026-11-30
    """
    from sublens import sharing

    scope = scope_of(**options)
    click.echo(repr(sharing.forget(scope)))
    if yes or click.confirm("Forget them for good?", abort=True):
        click.echo(repr(sharing.forget(scope, confirm=True)))
