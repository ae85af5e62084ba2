"""Pairs of agents that compete for the same prompts."""

from dataclasses import replace

import numpy as np
import polars as pl

from sublens.analysis.resemblance import ROSTERS, Resemblance, built_in_agents, passed_over, read_resemblance
from sublens.analysis.scope import Scope
from sublens.analysis.similarity import vectorise

_SIMILAR_DESCRIPTIONS = 0.4
# A few look-alikes are chance. A contest has at least this many prompts, and this share of the pair's choices.
_LEAST_CONTESTED, _LEAST_SHARE = 3, 0.2
_PAIR = ["agent_type", "rival"]
_OFFERED_TOGETHER = f"""
    with offered as (select roster_id, agent_type from {ROSTERS})
    select distinct one.agent_type, other.agent_type as rival from offered one join offered other using (roster_id)"""


def overlap(scope: Scope) -> pl.DataFrame:
    """Pairs of agents that were on offer together and compete, because their work or their texts are alike.

    A prompt is contested if one of the two was chosen for it and it also resembles the other's work.
    `agent_type` is the one that won more of them: `wins` against `rival_wins`. `description_similarity` runs
    from 0 to 1. Two built-ins make no pair. These are suggestions.
    Without stored prompt text, this warns and compares only descriptions.

        usage.overlap()
    """
    found = read_resemblance(scope)
    found.warn_if_no_text()
    return overlap_among(scope, found)


def overlap_among(scope: Scope, found: Resemblance) -> pl.DataFrame:
    everyone = replace(scope, agent_type=())
    won_by_someone = found.scores.join(found.prompts.filter(pl.col("chosen").list.len() > 0), "prompt_id", "semi")
    losses = passed_over(everyone, replace(found, scores=won_by_someone))
    losses = losses.select(agent_type="chosen", rival="agent_type").explode("agent_type")
    wins = losses.drop_nulls().group_by(_PAIR).agg(wins=pl.len().cast(pl.Int64))
    choices = found.prompts["chosen"].explode().drop_nulls().value_counts()
    texts = _description_similarity(found.descriptions).join(everyone.sql(_OFFERED_TOGETHER), on=_PAIR, how="semi")
    rival_wins = wins.select(agent_type="rival", rival="agent_type", rival_wins="wins")

    def choices_of(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(choices["chosen"], choices["count"], default=0, return_dtype=pl.Int64)

    won, lost, contested = pl.col("wins"), pl.col("rival_wins"), pl.col("contested_prompts")
    pairs = (
        texts.join(wins, on=_PAIR, how="full", coalesce=True)
        .join(rival_wins, on=_PAIR, how="full", coalesce=True)
        .with_columns(pl.col("wins", "rival_wins").fill_null(0))
        .with_columns(contested_prompts=won + lost)
        .filter((won > lost) | ((won == lost) & (pl.col("agent_type") < pl.col("rival"))))
        .filter(
            (pl.col("description_similarity") >= _SIMILAR_DESCRIPTIONS)
            | (contested >= (_LEAST_SHARE * (choices_of("agent_type") + choices_of("rival"))).clip(_LEAST_CONTESTED))
        )
    )
    built_ins = built_in_agents(scope)
    pairs = pairs.filter(~pl.all_horizontal(pl.col(_PAIR).is_in(built_ins)))
    if scope.agent_type:
        pairs = pairs.filter(pl.any_horizontal(pl.col(_PAIR).is_in(scope.agent_type)))
    counts = pl.when(not found.lacks_text).then(pl.col("contested_prompts", "wins", "rival_wins")).name.keep()
    return pairs.select(
        *_PAIR, counts, "description_similarity", win_share=pl.when(contested > 0).then(won / contested)
    ).sort(
        "contested_prompts", "description_similarity", *_PAIR, descending=[True, True, False, False], nulls_last=True
    )


def _description_similarity(descriptions: pl.DataFrame) -> pl.DataFrame:
    vectors, names = vectorise(descriptions["description"]), descriptions["agent_type"]
    cosines = (vectors @ vectors.T).toarray()
    rows, columns = np.nonzero(~np.eye(len(names), dtype=bool))
    pairs = {"agent_type": names.gather(rows), "rival": names.gather(columns)}
    return pl.DataFrame(pairs | {"description_similarity": cosines[rows, columns].astype(float)})
