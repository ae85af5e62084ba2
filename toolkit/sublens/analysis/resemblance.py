"""Which agents' work each prompt looks like. Missed delegations and overlap both start here."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sublens.analysis.scope import Scope
from sublens.analysis.similarity import JAPANESE, likeness, normalised, vectorise

MAIN_THREAD = "(main thread)"
NO_TEXT = "No prompt text is stored for this selection, so prompts cannot be compared. Bundles leave it out by default."

# A prompt is like an agent's work if its similarity reaches all three: a floor, a share of its similarity
# to the best match, and a share of the mean similarity among the agent's own examples.
_LEAST_SIMILARITY = 0.15
_SHARE_OF_BEST = 0.75
_SHARE_OF_USUAL = 0.7
# Shorter prompts, such as "yes, go ahead", do not say what the work is.
_LEAST_BYTES = 16
_NAMING_WORDS = r"@?(?:sub-?)?agents?\b-?|(?:サブ)?エージェント"

_PROMPTS = """
    with calls as (
        select prompt_id, list(distinct agent_type order by agent_type) as called,
               list(distinct agent_type) filter (is_chosen) as chosen,
               list(distinct agent_type) filter ("trigger" in ('mention', 'named')) as named
        from archive.main.delegations where caller_run_id is null and agent_type is not null group by prompt_id
    )
    select prompt_id, session_id, project, member, sent_at, text, command,
           coalesce(called, []) as called, coalesce(chosen, []) as chosen, coalesce(named, []) as named
    from prompts left join calls using (prompt_id)
    where not is_local and not is_scripted order by sent_at, prompt_id"""
# Where no listing is known, an agent that has run in a session was on offer for the rest of it.
_CHANCES = """
    select prompt_id, agent_type, true as is_offer_known from offers
    where not is_called and coalesce(told_by not in ('mention', 'named'), true)
      and prompt_id in (select unnest(string_split($prompt_ids, chr(10))))
    union all
    select prompt_id, agent_type, false
    from (from prompts anti join _derived.prompt_rosters using (prompt_id)) p
    join (select session_id, agent_type, min(called_at) as called_at from delegations
          where outcome <> 'refused' group by all) d on d.session_id = p.session_id and d.called_at < p.sent_at"""
_BUILT_INS = """
    select agent_type from (select agent_type, is_built_in from descriptions
                            union select agent_type, is_built_in from agents)
    where agent_type is not null group by agent_type having bool_and(is_built_in)"""
# The selection's sets of descriptions, which are far fewer than its offers.
ROSTERS = """
    _derived.rosters join (select roster_id, max(sent_at) as offered_at
                           from _derived.prompt_rosters semi join prompts using (prompt_id) group by all)
        using (roster_id)"""
LATEST_DESCRIPTIONS = f"""
    select agent_type, description_id, description, coalesce(is_built_in, false) as is_built_in
    from {ROSTERS} join descriptions using (description_id, agent_type)
    qualify row_number() over (partition by agent_type order by offered_at desc, description_id) = 1
    order by agent_type"""


@dataclass(frozen=True)
class Resemblance:
    # Typed prompts, with the agents `called` for each, and which of them were `chosen` or `named`.
    prompts: pl.DataFrame
    # The text that each agent last had on offer.
    descriptions: pl.DataFrame
    # prompt_id, agent_type, similarity and is_alike.
    scores: pl.DataFrame

    @property
    def lacks_text(self) -> bool:
        return 0 < self.prompts.height == self.prompts["text"].null_count()

    def warn_if_no_text(self) -> None:
        if self.lacks_text:
            warnings.warn(NO_TEXT, stacklevel=3)


def read_resemblance(scope: Scope, agent_types: tuple[str, ...] = (), *, only_alike: bool = True) -> Resemblance:
    """Scores the selection's prompts against every agent, and keeps the scores of `agent_types` if given."""
    everyone = replace(scope, agent_type=())
    prompts, descriptions = everyone.sql(_PROMPTS), everyone.sql(LATEST_DESCRIPTIONS)
    prompts = prompts.with_columns(request=_without_names(prompts))
    return Resemblance(
        prompts, descriptions, _scores(prompts.drop_nulls("text"), descriptions, agent_types, only_alike)
    )


def passed_over(scope: Scope, found: Resemblance) -> pl.DataFrame:
    """The scored prompts at which the agent was on offer and not called.

    A command's work is in its body, which is not stored, so only plain prompts are judged.
    """
    scored, prompt_ids = tuple(found.scores["agent_type"].unique()), "\n".join(found.scores["prompt_id"].unique())
    chances = replace(scope, agent_type=scored or scope.agent_type).sql(_CHANCES, prompt_ids=prompt_ids)
    rows = found.scores.join(chances, on=["prompt_id", "agent_type"]).join(found.prompts, on="prompt_id")
    return rows.filter(
        pl.col("command").is_null(),
        pl.col("request").str.len_bytes() >= _LEAST_BYTES,
        ~pl.col("called").list.contains(pl.col("agent_type")),
    )


def built_in_agents(scope: Scope) -> list[str]:
    return replace(scope, agent_type=()).sql(_BUILT_INS).to_series().to_list()


def _without_names(prompts: pl.DataFrame) -> pl.Expr:
    """An agent's name in a prompt says nothing about the work."""
    named = prompts["named"].explode().drop_nulls().unique()
    parts = pl.select(normalised(pl.lit(named)).str.split(":").explode().drop_nulls()).to_series()
    names = (pl.escape_regex(part) for part in sorted(parts, key=lambda part: (-len(part), part)) if part)
    text = normalised(pl.col("text"))
    unnamed = text.str.replace_all("|".join([*names, _NAMING_WORDS]), " ")
    return pl.when(pl.col("named").list.len() > 0).then(unnamed).otherwise(text)


def _scores(
    prompts: pl.DataFrame, descriptions: pl.DataFrame, agent_types: tuple[str, ...], only_alike: bool
) -> pl.DataFrame:
    """An agent's examples are its description and the prompts it was called for; the rest are the main thread's.

    Each language has its own mean, so that an agent's few Japanese prompts are not drowned by its English ones.
    """
    takers = pl.when(pl.col("called").list.len() > 0).then("called").otherwise(pl.lit([MAIN_THREAD]))
    described = normalised(pl.col("agent_type") + " " + pl.col("description"))
    examples = pl.concat(
        [
            prompts.select("prompt_id", "request", agent_type=takers),
            descriptions.select(prompt_id=None, request=described, agent_type=pl.concat_list("agent_type")),
        ],
        how="vertical_relaxed",
    )
    # A prompt that is typed every day counts once.
    texts = examples.group_by("request", "agent_type", maintain_order=True).agg("prompt_id").with_row_index("row")
    is_japanese = pl.col("request").str.contains(JAPANESE)
    members = texts.select("row", "agent_type", is_japanese=is_japanese).explode("agent_type")
    groups = members.drop("row").unique(maintain_order=True).with_row_index("group")
    members = members.join(groups, on=["agent_type", "is_japanese"])
    found = likeness(vectorise(texts["request"]), members["row"], members["group"], groups.height)

    usual = (found.scores * found.is_member).sum(axis=0) / found.is_member.sum(axis=0)
    best = found.scores.max(axis=1, initial=0, keepdims=True)
    is_alike = found.scores >= np.maximum(_SHARE_OF_BEST * best, np.maximum(_SHARE_OF_USUAL * usual, _LEAST_SIMILARITY))
    is_wanted = groups["agent_type"].is_in(agent_types) if agent_types else groups["agent_type"] != MAIN_THREAD
    rows, columns = np.nonzero((is_alike if only_alike else found.scores > 0) & is_wanted.to_numpy())
    cells = {
        "prompt_id": texts["prompt_id"].gather(rows),
        "agent_type": groups["agent_type"].gather(columns),
        "similarity": found.scores[rows, columns],
        "is_alike": is_alike[rows, columns],
    }
    return pl.DataFrame(cells).explode("prompt_id").drop_nulls().group_by("prompt_id", "agent_type").max()
