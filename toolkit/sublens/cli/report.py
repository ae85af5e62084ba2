from typing import Any

import click

from sublens.cli.options import database_options, filter_options, no_load_option, scope_of
from sublens.text import printable


@click.command()
@click.option("--week", metavar="WEEK", help="Such as 2026-W52, or any day in it. Default: the last complete week.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Write a .html, .md or .json file. {period} in the name becomes the week. Can be repeated.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["markdown", "html", "json"]),
    help="What to print when there is no FILE. Default: markdown.",
)
@click.option("--with-text", is_flag=True, help="Include task labels, description texts and instruction file names.")
@database_options
@no_load_option
@filter_options
def report(week: str | None, outputs: tuple[str, ...], format_: str | None, with_text: bool, **options: Any) -> None:
    """Report on a week: what changed, what it cost and what to do.

    \b
    Example:
      sublens report --sample --week 2026-W52 -o report.html
    """
    from sublens.report import document

    for output in outputs:
        if document.format_of(output) != format_ and format_:
            raise click.UsageError(f"--format {format_} does not match {printable(output)}.")
    made = document.report(scope_of(**options), week, with_text=with_text)
    if not outputs:
        click.echo(getattr(made, f"to_{format_ or 'markdown'}")(), nl=False)
        return
    period = made.contents.period
    fallback = ", the latest week with data" if period.is_fallback else ""
    for output in outputs:
        click.echo(printable(f"Wrote {made.save(output)}: {period.since} to {period.until}{fallback}."))
