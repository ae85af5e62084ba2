import click

from sublens.cli.options import database_options, load_with_progress


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@database_options
@click.option("--scheduler", metavar="ADDRESS", help="Parse on this Dask cluster, whose workers share the folder.")
def load(paths: tuple[str, ...], db: str | None, sample: bool, scheduler: str | None) -> None:
    """Bring the database up to date.

    PATH is a Claude Code folder, anything below one, an exported bundle, or a folder of those.
    With none, it reads CLAUDE_CONFIG_DIR if that is set, and otherwise the usual places.

    \b
    Example:
      sublens load ~/.claude team-bundles/
    """
    from sublens import places
    from sublens.store.discovery import places_to_load

    database = places.database(db, sample=sample)
    click.echo(load_with_progress(database, places_to_load(paths, sample), scheduler=scheduler))
