from typing import Any

import click

from sublens.cli.options import database_options, no_load_option, scope_of, selection_options


@click.command()
@click.option("-o", "--output", required=True, metavar="FILE.zip", help="The bundle to write.")
@click.option("--member", metavar="NAME", help="Your name in the bundle. Default: the settings', or your user name.")
@click.option("--with-text", is_flag=True, help="Include prompt text and task labels.")
@selection_options
@database_options
@no_load_option
def export(output: str, member: str | None, with_text: bool, **options: Any) -> None:
    """Write a bundle for a team's database. By default it holds no prompt text.

    \b
    Example:
      sublens export -o backend.zip --member backend --since 30d
    """
    from sublens import sharing

    click.echo(repr(sharing.export(scope_of(**options), output, member, with_text=with_text)))
