"""What the scorecard and the suggestions come to, in sentences."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from sublens.analysis.changes import CONFOUNDED, FELL, NOT_MEASURABLE, ROSE, TOO_LITTLE
from sublens.analysis.missed import missed_among, words_lacking
from sublens.analysis.overlap import overlap_among
from sublens.analysis.resemblance import NO_TEXT, Resemblance, read_resemblance
from sublens.analysis.rewrite_answers import upgrade_sentence
from sublens.analysis.rewrites import rewrites, upgrade_shifts
from sublens.analysis.scope import Scope
from sublens.analysis.scorecard import REFUSED, TOLD, offer_notes, scorecard, unused_in
from sublens.display import Answer
from sublens.text import counted, printable

_NAMES_SHOWN = 5
_WORDS_SHOWN = 8
_IS_CUSTOM = ~pl.col("is_built_in").fill_null(False)
_MOST_IN_NEED = """
    with uses as (
        select agent_type, count(distinct prompt_id) filter ("trigger" in ('mention', 'named')) as named,
               count(distinct prompt_id) filter (is_chosen) as chosen
        from delegations group by agent_type
    )
    select agent_type from offers join descriptions using (agent_type, description_id) left join uses using (agent_type)
    where is_built_in is not true group by agent_type, named, chosen
    order by coalesce(named, 0) desc, coalesce(chosen, 0) / count(*), count(*) desc, agent_type limit 1"""


def descriptions_answer(scope: Scope) -> Answer:
    """Which descriptions make Claude delegate by itself, which do not, and what changed."""
    card = scorecard(scope)
    if card.is_empty():
        return _answer("No agent was on offer or called in this selection.", *offer_notes(scope, card))
    customs = card.filter(_IS_CUSTOM, pl.col("verdict") != REFUSED)
    agents = customs.group_by("agent_type", maintain_order=True).agg(
        pl.sum("chosen"), pl.col("verdict").first(), verdicts="verdict"
    )
    chosen, others = agents.filter(pl.col("chosen") > 0), agents.filter(chosen=0)
    lines = [f"Claude chose {chosen.height} of {counted(agents.height, 'custom agent')} by itself."]
    if chosen.height:
        lines.append(f"Times chosen: {_listed(chosen.select(pl.format('{} {}', 'agent_type', 'chosen')))}.")
    calls = card.filter(~_IS_CUSTOM, pl.col("verdict") != REFUSED).select(pl.sum("chosen", "told"))
    groups = {
        "Only when told": others.filter(pl.col("verdicts").list.contains(TOLD)),
        "Never used": unused_in(card),
        "Not measurable, since an instruction names them": others.filter(
            pl.col("verdict").str.starts_with(NOT_MEASURABLE)
        ),
        "Too little data": others.filter(pl.col("verdicts").list.unique() == [TOO_LITTLE]),
    }
    lines += [f"{label}: {_listed(rows)}." for label, rows in groups.items() if rows.height]
    if any(calls.row(0)):
        lines.append(
            f"Built-in agents were chosen {counted(calls['chosen'].item(), 'time')} and told {calls['told'].item():,}."
        )
    return _answer(*lines, *_change_lines(scope), *offer_notes(scope, card))


def agent_to_tune(scope: Scope, agent_type: str | None = None) -> str | None:
    """The given agent as the data spells it, or else the custom agent that seems most in need of a better text.

    That is the one that people had to name most often, then the one chosen least. None if no custom agent's
    description is known.
    """
    if agent_type:
        return scope.known("agent_type", agent_type)[0]
    return next(iter(scope.sql(_MOST_IN_NEED).to_series()), None)


def tune_answer(scope: Scope, agent_type: str | None) -> Answer:
    """How one agent's description is doing, what it seems to miss, and who takes that work.

    usage.tune_answer("code-reviewer")
    """
    if agent_type is None:
        return _answer(
            "No custom agent's description is known in this selection, so there is none to tune.",
            "The cells below cover all agents instead.",
            *offer_notes(scope, scorecard(scope)),
        )
    scope = scope.where(agent_type=agent_type)
    agent_type, card = scope.agent_type[0], scorecard(scope)
    if card.is_empty():
        return _answer(f"{agent_type} was neither on offer nor called in this selection.", *offer_notes(scope, card))
    row = card.sort(pl.col("description_id").is_null(), maintain_order=True).row(0, named=True)
    lines = [f"{agent_type}: {row['verdict']}."]
    if row["description"] is not None:
        interval = "" if row["rate_low"] is None else f" (95% interval {row['rate_low']:.1%} to {row['rate_high']:.1%})"
        rate = "" if row["rate"] is None else f", a trigger rate of {row['rate']:.1%}{interval}"
        lines += [
            f"Its description (about {counted(row['description_tokens'], 'token')}): {row['description']}",
            f"Under this text it was told {counted(row['told'], 'time')}, and chosen at {row['chosen']:,} of"
            f" {counted(row['untold_offers'], 'prompt')} where nothing asked for it{rate}.",
        ]
    else:
        lines.append(f"It was told {counted(row['told'], 'time')} and chosen {row['chosen']:,}.")
    suggestions = _suggestions(scope, read_resemblance(scope))
    return _answer(*lines, *suggestions, *_change_lines(scope), *offer_notes(scope, card))


def draft_description(scope: Scope, agent_type: str) -> str:
    """A first draft to edit and try: the agent's latest text, then the words that its missed prompts share.

    usage.trial("code-reviewer", usage.draft_description("code-reviewer"), dry_run=True)
    """
    scope = scope.where(agent_type=agent_type)
    found = read_resemblance(scope, scope.agent_type)
    current = found.descriptions.filter(agent_type=scope.agent_type[0])["description"]
    words = words_lacking(found, missed_among(scope, found), _WORDS_SHOWN)["word"]
    cue = f"when a request mentions {', '.join(words)}" if len(words) else "for such work, without waiting to be asked"
    return " ".join([*current, f"Use proactively {cue}."])


def _suggestions(scope: Scope, found: Resemblance) -> Iterator[str]:
    own = replace(found, scores=found.scores.filter(agent_type=scope.agent_type[0]))
    misses = missed_among(scope, own)
    if named := misses.filter(reason="named").height:
        yield f"People had to name it at {counted(named, 'prompt')}."
    if found.lacks_text:
        yield NO_TEXT
    elif (similar := misses.filter(reason="similar")).height:
        takers = similar.group_by("taken_by").len().sort("len", "taken_by", descending=[True, False])
        taken = _listed(
            takers.select(pl.format("{} {}", pl.col("taken_by").replace("(main thread)", "the main thread"), "len"))
        )
        yield f"Suggestion: it was passed over at {counted(similar.height, 'prompt')} like its work. Taken by: {taken}."
    else:
        yield "No prompt that it was passed over for looks like its work. Perhaps that work does not come up."
    if (words := words_lacking(own, misses, _WORDS_SHOWN)).height:
        yield f"Words that the missed prompts share and its description lacks: {', '.join(words['word'])}."
    for pair in overlap_among(scope, found).head(2).iter_rows(named=True):
        score = f"{pair['wins']} to {pair['rival_wins']} on contested prompts" if pair["contested_prompts"] else None
        yield f"{pair['agent_type']} and {pair['rival']} compete: {score or 'their descriptions are alike'}."


def _change_lines(scope: Scope) -> Iterator[str]:
    clear = rewrites(scope).filter(pl.col("verdict").is_in([ROSE, FELL, CONFOUNDED]))
    for row in clear.head(3).iter_rows(named=True):
        others = " and ".join(row["differs_in"]) or "setting"
        caveat = f", but the {others} changed too, so the cause is unclear" if row["verdict"] == CONFOUNDED else ""
        yield (
            f"After {row['agent_type']} was rewritten on {row['changed_at']:%Y-%m-%d}, its trigger rate went from"
            f" {row['rate_before']:.1%} to {row['rate_after']:.1%}{caveat}."
        )
    yield from map(upgrade_sentence, upgrade_shifts(scope).head(3).iter_rows(named=True))


def _listed(rows: pl.DataFrame) -> str:
    """The first column's first few values."""
    more = f" and {rows.height - _NAMES_SHOWN} more" if rows.height > _NAMES_SHOWN else ""
    return ", ".join(rows.to_series().head(_NAMES_SHOWN)) + more


def _answer(*lines: str) -> Answer:
    return Answer("\n".join(map(printable, lines)))
