"""`sublens trial`: try a new description on past prompts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sublens.cli.options import database_options, no_load_option, scope_of, selection_options
from sublens.errors import SublensError
from sublens.text import counted, printable
from sublens.trial import defaults

if TYPE_CHECKING:
    from sublens.trial.page import Page

_FILE = click.Path(dir_okay=False, path_type=Path)
_FILTERS = ("since", "until", "project", "session_id", "timezone")


@click.command(context_settings={"show_default": True})
@click.argument("agent_type", metavar="AGENT")
@click.option("--description", "texts", multiple=True, metavar="TEXT", help="A candidate. Can be repeated.")
@click.option(
    "--file", "files", multiple=True, type=_FILE, help="A candidate as text or as an agent file. Can be repeated."
)
@click.option("--prompts", type=_FILE, help="Replay this file's prompts, not the archive's.")
@click.option("--save-prompts", type=_FILE, help="Write the archive's prompts to a new YAML file, and stop.")
@click.option("--limit", default=defaults.PROMPT_COUNT, help="Prompts to take from the archive.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent and its cost, and stop.")
@click.option("--yes", is_flag=True, help="Send without asking.")
@click.option("--budget", "budget_usd", default=defaults.BUDGET_USD, metavar="USD", help="Stop at this cost.")
@click.option("--fresh", is_flag=True, help="Do not reuse stored answers.")
@click.option("--model", metavar="NAME", help="Default: the one that you mostly use.")
@click.option("--max-steps", default=defaults.MAX_STEPS, help="Responses to watch in each run.")
@click.option("--jobs", default=defaults.JOBS, help="Runs at a time.")
@click.option("--timeout", default=defaults.TIMEOUT_SECONDS, metavar="SECONDS", help="For each run.")
@click.option("--folder", metavar="DIR", help="The agent's project. Default: here, or the latest that has it.")
@click.option("--client", default=defaults.CLIENT, metavar="PATH", help="Your Claude Code.")
@selection_options
@database_options
@no_load_option
def trial(
    agent_type: str,
    texts: tuple[str, ...],
    files: tuple[Path, ...],
    save_prompts: Path | None,
    dry_run: bool,
    yes: bool,
    db: str | None,
    sample: bool,
    no_load: bool,
    **options: Any,
) -> None:
    """Try a new description on past prompts before adopting it.

    Replays each prompt through your own Claude Code, under the current description and each candidate.
    The model may read and search; nothing else executes. This sends prompts and costs money, so it asks
    first. Repeat the command to resume. Exits with status 1 when the budget ends the trial early.

    \b
    Examples:
      sublens trial code-reviewer --description "Use proactively after any change to code."
      sublens trial code-reviewer --save-prompts review.yaml
      sublens trial code-reviewer --file new.txt --prompts review.yaml --budget 5 --yes
    """
    from sublens.trial import api
    from sublens.trial.plan import TrialPlan

    if save_prompts and options["prompts"]:
        raise click.UsageError("--save-prompts writes the archive's prompts, so it cannot go with --prompts.")
    candidates = [*texts, *map(_read_candidate, files)]
    scope = scope_of(db, sample, no_load, **{name: options.pop(name) for name in _FILTERS})
    if save_prompts:
        saved = api.trial_prompts(
            scope, agent_type, limit=options["limit"], folder=options["folder"], save=save_prompts
        )
        click.echo(printable(f"Wrote {counted(saved.height, 'prompt')} to {save_prompts}. Use it with --prompts."))
        return
    plan = api.trial(scope, agent_type, candidates, dry_run=True, **options)
    assert isinstance(plan, TrialPlan)
    _print(plan)
    if dry_run:
        return
    result = plan.run(lambda: yes or api.ask_for_consent())
    click.echo()
    _print(result)
    if result.unfinished_count:
        raise click.exceptions.Exit(1)


def _read_candidate(path: Path) -> str:
    from sublens.definitions.definition import read
    from sublens.definitions.places import DefinitionFile

    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SublensError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise SublensError(f"Cannot read {path}: save it as UTF-8.") from error
    if not text.lstrip().startswith("---"):
        return text
    reading = read(text.encode("utf-8"), DefinitionFile(path, "project", ""))
    if not reading.definition:
        raise SublensError(f"Claude Code would skip {path}: {reading.problem}.")
    return reading.definition.description


def _print(page: "Page") -> None:
    """The sentences come last, where they stay on the screen."""
    from sublens.cli.output import print_frame

    for title, frame in page.tables().items():
        click.secho(title, bold=True)
        print_frame(frame)
        click.echo()
    click.echo(repr(page.answer))
