import re
from typing import TYPE_CHECKING, Any

import click

from sublens.cli.options import database_options, filter_options, format_option, no_load_option, scope_of
from sublens.cli.output import print_frame
from sublens.display import usd
from sublens.text import printable

if TYPE_CHECKING:
    from sublens.analysis.scope import Scope


@click.command()
@click.option(
    "--by",
    multiple=True,
    default=["agent_type"],
    show_default=True,
    metavar="NAME",
    help="agent_type, thread, model, family, project, member, day, week, month, trigger, outcome, origin, depth, "
    "token_class, speed, effort, kind, session_id, prompt_id or run_id; or total for one row. "
    "Can be repeated or comma-separated.",
)
@click.option("--change", is_flag=True, help="Split the change since the period before into its causes.")
@database_options
@no_load_option
@filter_options
@format_option
def cost(by: tuple[str, ...], change: bool, format_: str, **options: Any) -> None:
    """Show what the work cost, in US dollars at list prices for API use.

    \b
    Examples:
      sublens cost --by week,model --since 30d
      sublens cost --change --since 2026-12-01 --until 2026-12-31
    """
    names = [name for name in re.findall(r"[^,，、\s]+", " ".join(by).lower().replace("-", "_")) if name != "total"]
    for note in (_print_change if change else _print_costs)(scope_of(**options), names, format_):
        click.echo(printable(note), err=format_ != "table")


def _print_change(scope: "Scope", names: list[str], format_: str) -> list[str]:
    from sublens.analysis.cost_answers import cost_change_answer
    from sublens.analysis.cost_change import cost_change

    changes = cost_change(scope, names)
    print_frame(changes.select(*names, "^.*_usd$", "cause") if format_ == "table" else changes, format_)
    return ["", *cost_change_answer(scope).splitlines()]


def _print_costs(scope: "Scope", names: list[str], format_: str) -> list[str]:
    from sublens.analysis import cost as analysis
    from sublens.prices import own_price_file

    costs = analysis.cost(scope, names)
    notes = analysis.cost_notes(scope)
    if costs["unpriced_turns"].sum():
        notes.append(f"Your price file is {own_price_file()}")
    if format_ == "table":
        total = None if costs.height and not costs["cost_usd"].count() else float(costs["cost_usd"].sum())
        at_least = "at least " if total is not None and notes else ""
        notes = ["", f"Total: {at_least}{usd(total)}. Days are in {scope.timezone.key}.", *notes]
        notes.append(analysis.price_basis(scope))
        # The notes say the same as these columns, which earn their width only where they count something.
        idle = [name for name in ("unpriced_turns", "unfinalised_turns") if not costs[name].sum()]
        costs = costs.drop("is_lower_bound", *idle)
    print_frame(costs, format_)
    return notes
