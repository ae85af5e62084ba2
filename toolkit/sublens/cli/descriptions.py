from typing import TYPE_CHECKING, Any

import click

from sublens.cli.options import database_options, filter_options, format_option, no_load_option, scope_of
from sublens.cli.output import print_frame
from sublens.text import printable

if TYPE_CHECKING:
    from sublens.analysis.scope import Frame

_LEGEND = (
    "rate: chosen, over the prompts where the agent was on offer and nothing asked for it, with its 95% interval.",
    "tokens: an estimate of what the text adds to every request. --format json has every column and the texts.",
)


@click.command()
@click.option("--by", multiple=True, type=click.Choice(["project", "member"]), help="Split the rows. Can be repeated.")
@database_options
@no_load_option
@filter_options
@format_option
def descriptions(by: tuple[str, ...], format_: str, **options: Any) -> None:
    """Show which agent descriptions make Claude delegate by itself, and whether rewrites worked.

    For a single agent, it also says what the description seems to miss.

    \b
    Examples:
      sublens descriptions --since 30d
      sublens descriptions --agent-type code-reviewer
    """
    scope = scope_of(**options)

    from sublens.analysis.description_answers import tune_answer
    from sublens.analysis.rewrite_answers import rewrite_heading, rewrite_sentence
    from sublens.analysis.rewrites import rewrites
    from sublens.analysis.scorecard import offer_notes, scorecard

    card = scorecard(scope, by)
    notes = offer_notes(scope, card)
    if format_ != "table":
        print_frame(card, format_)
    elif card.is_empty():
        notes.insert(0, "No agent was on offer or called in this selection.")
    elif len(scope.agent_type) == 1:
        print_frame(_for_terminal(card, by))
        notes = ["", *_LEGEND, "", *tune_answer(scope, scope.agent_type[0]).splitlines()]
    else:
        print_frame(_for_terminal(card, by))
        notes = ["", *_LEGEND, *notes]
        for row in rewrites(scope).filter("is_in_period").head(5).iter_rows(named=True):
            notes += ["", rewrite_heading(row), rewrite_sentence(row)]
    for note in notes:
        click.echo(printable(note), err=format_ != "table")


def _for_terminal(card: "Frame", by: tuple[str, ...]) -> "Frame":
    import polars as pl

    from sublens.analysis.scorecard import ENDINGS

    def percent(column: str) -> pl.Expr:
        return (pl.col(column) * 100).round(1).cast(pl.String)

    endings = (pl.when(pl.col(name) > 0).then(pl.format(f"{{}} {name}", name)) for name in (*ENDINGS[1:], "refused"))
    apart = card.select(subagent_calls="subagent_calls", scripted=pl.col("scripted_told") + pl.col("scripted_chosen"))
    return card.select(
        *dict.fromkeys(by),
        "agent_type",
        "version",
        *("verdict", "offers", "told", "chosen", "rate"),
        pl.format("{}–{}%", percent("rate_low"), percent("rate_high")).alias("interval"),
        pl.col("description_tokens").alias("tokens"),
        *(column for column in apart if column.sum()),
        "runs",
        pl.concat_str(endings, separator=", ", ignore_nulls=True).alias("not completed"),
    )
