"""Suggestions: prompts that an agent might have taken, and the words that its description lacks."""

import polars as pl

from sublens.analysis.resemblance import MAIN_THREAD, Resemblance, built_in_agents, passed_over, read_resemblance
from sublens.analysis.scope import Names, Scope
from sublens.analysis.vocabulary import is_in_text, words_of

_LEAST_PROMPTS = 2
_LEAST_LIFT = 3
_COLUMNS = (
    "similarity",
    "taken_by",
    "text",
    "is_offer_known",
    "sent_at",
    "project",
    "member",
    "session_id",
    "prompt_id",
)
_TAKEN_BY = pl.col("called").list.join(", ").replace("", MAIN_THREAD)


def missed(scope: Scope, agent_type: Names | None = None) -> pl.DataFrame:
    """Suggests prompts at which an agent was on offer and not chosen, though the work looks like its own.

    One row per agent and prompt. Those where the person had to name the agent come first (`reason` is
    "named"), then those that resemble its description and the prompts it was called for ("similar").
    `taken_by` names who did the work, and `taker` says what that is: the main thread, a built-in or another
    agent. `is_offer_known` is false where the client wrote no listing, but the agent had already run in that
    session. Without stored prompt text, this warns and gives only the named ones.

        usage.missed("code-reviewer")
    """
    scope = scope.where(agent_type=agent_type)
    found = read_resemblance(scope, scope.agent_type)
    found.warn_if_no_text()
    return missed_among(scope, found)


def missed_among(scope: Scope, found: Resemblance) -> pl.DataFrame:
    named = found.prompts.with_columns(agent_type="named").explode("agent_type").drop_nulls("agent_type")
    if scope.agent_type:
        named = named.filter(pl.col("agent_type").is_in(scope.agent_type))
    named = named.with_columns(
        reason=pl.lit("named"), taken_by="agent_type", taker=pl.lit("itself, once named"), is_offer_known=True
    )
    customs = pl.col("called").list.set_difference(pl.lit(built_in_agents(scope), pl.List(pl.String)))
    taker = (
        pl.when(pl.col("called").list.len() == 0)
        .then(pl.lit("main thread"))
        .when(customs.list.len() == 0)
        .then(pl.lit("a built-in"))
        .otherwise(pl.lit("another agent"))
    )
    similar = passed_over(scope, found).filter("is_alike")
    similar = similar.with_columns(reason=pl.lit("similar"), taken_by=_TAKEN_BY, taker=taker)
    rows = pl.concat([named, similar], how="diagonal").select("agent_type", "reason", "taker", *_COLUMNS)
    return rows.sort("reason", "similarity", "sent_at", "prompt_id", "agent_type", descending=[False, *[True] * 4])


def near_neighbours(scope: Scope, agent_type: str) -> pl.DataFrame:
    """Prompts that share some wording with an agent's work but look like someone else's, the nearest first.

    The agent was on offer and stayed quiet, and a better description should leave it so.

        usage.near_neighbours("code-reviewer").head(10)
    """
    scope = scope.where(agent_type=agent_type)
    found = read_resemblance(scope, scope.agent_type, only_alike=False)
    found.warn_if_no_text()
    return neighbours_among(scope, found)


def neighbours_among(scope: Scope, found: Resemblance) -> pl.DataFrame:
    rows = passed_over(scope, found).filter(~pl.col("is_alike")).with_columns(taken_by=_TAKEN_BY)
    return rows.select("agent_type", *_COLUMNS).sort("similarity", "prompt_id", descending=True)


def missing_words(scope: Scope, agent_type: Names | None = None, limit: int = 12) -> pl.DataFrame:
    """Suggests words for a description: those that an agent's missed prompts share and its latest text lacks.

    Up to `limit` rows per agent. `prompts` counts the missed prompts with the word, and `missed_share` is
    their share of all the missed ones. `other_share` is the word's share of the prompts that have nothing to do
    with the agent. An agent whose description is unknown has no rows.

        usage.missing_words("code-reviewer")
    """
    scope = scope.where(agent_type=agent_type)
    found = read_resemblance(scope, scope.agent_type)
    found.warn_if_no_text()
    return words_lacking(found, missed_among(scope, found), limit)


def words_lacking(found: Resemblance, misses: pl.DataFrame, limit: int) -> pl.DataFrame:
    prompts = found.prompts.drop_nulls("text")
    words = prompts.select("prompt_id", word=words_of(pl.col("request"))).explode("word").drop_nulls()
    calls = prompts.select(agent_type="called", prompt_id="prompt_id", is_missed=False).explode("agent_type")
    missed_rows = misses.drop_nulls("text").select("agent_type", "prompt_id", is_missed=True)
    related = pl.concat([calls, missed_rows]).group_by("agent_type", "prompt_id").max()
    sizes = related.group_by("agent_type").agg(missed=pl.sum("is_missed"), others=prompts.height - pl.len())
    counts = (
        related.join(words, on="prompt_id")
        .group_by("agent_type", "word")
        .agg(prompts=pl.sum("is_missed").cast(pl.Int64), related=pl.len())
        .filter(pl.col("prompts") >= _LEAST_PROMPTS)
        .join(words.group_by("word").len("everywhere"), on="word")
        .join(sizes, on="agent_type")
        .join(found.descriptions, on="agent_type")
        .with_columns(
            missed_share=pl.col("prompts") / pl.col("missed"),
            other_share=(pl.col("everywhere") - pl.col("related")) / pl.col("others").clip(1),
        )
        .filter(pl.col("missed_share") >= _LEAST_LIFT * pl.col("other_share"))
        .filter(~is_in_text(pl.col("word"), pl.col("description")))
    )
    ranked = counts.sort("agent_type", pl.col("other_share") - pl.col("missed_share"), "word")
    top = ranked.group_by("agent_type", maintain_order=True).head(limit)
    return top.select("agent_type", "word", "prompts", "missed_share", "other_share")
