from pathlib import Path

import click

from sublens.cli.options import database_options, load_with_progress
from sublens.errors import SublensError
from sublens.text import printable


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@database_options
@click.option("--notebooks", metavar="DIR", help="Keep your copies of the notebooks here. Default: your data folder.")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the first free one from 8888.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def lab(
    paths: tuple[str, ...],
    db: str | None,
    sample: bool,
    notebooks: str | None,
    port: int | None,
    no_browser: bool,
) -> None:
    """Load your transcripts and open the notebooks in JupyterLab.

    With no transcripts anywhere, it opens the synthetic sample. A PATH is a look at other data:
    unless --db is given, it stays out of your archive.

    \b
    Example:
      sublens lab ~/Downloads/team-bundles
    """
    from sublens import places
    from sublens.lab import copy_notebooks, run_lab
    from sublens.store.connection import exists
    from sublens.store.discovery import default_places, discover, places_to_load

    database = places.look_database(paths) if paths and not db else places.database(db, sample=sample)
    if not (paths or sample or exists(database) or any(discover(default_places()).counts.values())):
        usual = ", ".join(map(str, default_places()))
        click.echo(printable(f"No transcripts in {usual}, so this opens the synthetic sample."))
        sample, database = True, places.database(None, sample=True)
    click.echo(load_with_progress(database, places_to_load(paths, sample) if paths or sample else []))
    folder = Path(notebooks).expanduser().absolute() if notebooks else places.notebook_folder(database)
    try:
        kept = copy_notebooks(folder, database)
    except OSError as error:
        raise SublensError(f"Cannot write the notebooks to {folder}: {error.strerror}") from None
    click.echo(printable(f"Your notebooks are in {folder}. In each, choose Run > Run All Cells."))
    for path in kept:
        click.echo(printable(f"Kept {path.name} as you changed it. Rename it to get the current one."))
    run_lab(folder, database, port=port, browser=not no_browser)
