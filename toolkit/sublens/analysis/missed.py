"""Suggestions: prompts that an agent might have taken, and the words that its description lacks."""

from dataclasses import replace

import polars as pl

from sublens.analysis.resemblance import MAIN_THREAD, Resemblance, read_resemblance
from sublens.analysis.scope import Names, Scope
from sublens.analysis.vocabulary import is_in_text, words_of

# Shorter prompts, such as "yes, go ahead", do not say what the work is.
_LEAST_BYTES = 16
_LEAST_PROMPTS = 2
_LEAST_LIFT = 3

# Where no listing is known, an agent that has run in a session was on offer for the rest of it.
_CHANCES = """
    select prompt_id, agent_type, true as is_offer_known from offers
    where not is_called and coalesce(told_by not in ('mention', 'named'), true)
    union all
    select prompt_id, agent_type, false
    from (from prompts anti join archive.main.offers using (prompt_id)) p
    join (select session_id, agent_type, min(called_at) as called_at from delegations
          where outcome <> 'refused' group by all) d on d.session_id = p.session_id and d.called_at < p.sent_at"""
_COLUMNS = (
    *("agent_type", "reason", "similarity", "taken_by", "text"),
    *("is_offer_known", "sent_at", "project", "member", "session_id", "prompt_id"),
)


def missed(scope: Scope, agent_type: Names | None = None) -> pl.DataFrame:
    """Suggests prompts at which an agent was on offer and not chosen, though the work looks like its own.

    One row per agent and prompt. Those where the person had to name the agent come first (`reason` is
    "named"), then those that resemble its description and the prompts it was called for ("similar").
    `taken_by` says who did the work. `is_offer_known` is false where the client wrote no listing, but the
    agent had already run in that session.

        usage.missed("code-reviewer")
    """
    scope = scope.where(agent_type=agent_type)
    return missed_among(scope, read_resemblance(scope, scope.agent_type))


def missed_among(scope: Scope, found: Resemblance) -> pl.DataFrame:
    named = found.prompts.with_columns(agent_type="named").explode("agent_type").drop_nulls("agent_type")
    if scope.agent_type:
        named = named.filter(pl.col("agent_type").is_in(scope.agent_type))
    named = named.with_columns(reason=pl.lit("named"), taken_by="agent_type", is_offer_known=True)
    similar = _passed_over(scope, found).filter("is_alike").with_columns(reason=pl.lit("similar"))
    rows = pl.concat([named, similar], how="diagonal").select(_COLUMNS)
    return rows.sort("reason", "similarity", "sent_at", "prompt_id", "agent_type", descending=[False, *[True] * 4])


def near_neighbours(scope: Scope, agent_type: str) -> pl.DataFrame:
    """Prompts that share some wording with an agent's work but look like someone else's, the nearest first.

    The agent was on offer and stayed quiet, and a better description should leave it so.
    """
    scope = scope.where(agent_type=agent_type)
    rows = _passed_over(scope, read_resemblance(scope, scope.agent_type, only_alike=False)).filter(~pl.col("is_alike"))
    return rows.select(name for name in _COLUMNS if name != "reason").sort("similarity", "prompt_id", descending=True)


def missing_words(scope: Scope, agent_type: str, limit: int = 15) -> pl.DataFrame:
    """Suggests words for a description: those that the agent's missed prompts share and its latest text lacks.

    `prompts` counts the missed prompts with the word. `missed_share` is their share of all the missed ones,
    and `other_share` is the word's share of the prompts that have nothing to do with the agent.
    """
    scope = scope.where(agent_type=agent_type)
    found = read_resemblance(scope, scope.agent_type)
    return words_lacking(found, missed_among(scope, found), scope.agent_type[0]).head(limit)


def words_lacking(found: Resemblance, misses: pl.DataFrame, agent_type: str) -> pl.DataFrame:
    is_missed = pl.col("prompt_id").is_in(misses["prompt_id"].implode())
    prompts = found.prompts.filter(is_missed | ~pl.col("called").list.contains(agent_type))
    words = prompts.select(is_missed=is_missed, word=words_of(pl.col("request"))).explode("word").drop_nulls()
    counts = words.group_by("word").agg(prompts=pl.col("is_missed").sum(), others=(~pl.col("is_missed")).sum())
    shares = counts.with_columns(
        missed_share=pl.col("prompts") / max(misses.height, 1),
        other_share=pl.col("others") / max(prompts.height - misses.height, 1),
    )
    description = " ".join([agent_type, *found.descriptions.filter(agent_type=agent_type)["description"]])
    telling = shares.filter(
        pl.col("prompts") >= _LEAST_PROMPTS,
        pl.col("missed_share") >= _LEAST_LIFT * pl.col("other_share"),
        ~is_in_text(pl.col("word"), description),
    )
    return telling.drop("others").sort(pl.col("other_share") - pl.col("missed_share"), "word")


def _passed_over(scope: Scope, found: Resemblance) -> pl.DataFrame:
    """A command's work is in its body, which is not stored, so only plain prompts are judged."""
    scored = tuple(found.scores["agent_type"].unique().sort())
    chances = replace(scope, agent_type=scored or scope.agent_type).sql(_CHANCES)
    rows = found.scores.join(chances, on=["prompt_id", "agent_type"]).join(found.prompts, on="prompt_id")
    rows = rows.filter(pl.col("command").is_null(), pl.col("request").str.len_bytes() >= _LEAST_BYTES)
    rows = rows.filter(~pl.col("called").list.contains(pl.col("agent_type")))
    return rows.with_columns(taken_by=pl.col("called").list.join(", ").replace("", MAIN_THREAD))
