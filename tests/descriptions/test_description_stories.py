"""The analyses find what the sample's generator planted."""

import json
from datetime import date, timedelta

import polars as pl
import pytest

from benchmarks.suggestions import leave_one_out
from sublens import SublensError, charts
from sublens.charts.theme import to_svg

CHARTED = ("scorecard", "trigger_rate", "rewrites", "upgrade_shifts", "wording", "missed", "missing_words", "overlap")


@pytest.fixture
def stories(truth):
    return truth["stories"]


def week_of(sample, story):
    start = date.fromisoformat(story["date"])
    return sample.where(since=start, until=start + timedelta(days=6))


def test_the_scorecard_has_the_generators_counts_and_the_right_verdicts(sample, stories):
    card = sample.scorecard()
    verdicts = {
        "never_chosen": "never used",
        "command_only": "only when told",
        "vague_description": "only when told",
        "client_upgrade": "chosen by itself",
        "cost_jump": "chosen by itself",
    }
    for name, verdict in verdicts.items():
        story = stories[name]
        row = card.row(by_predicate=pl.col("agent_type") == story["agent"], named=True)
        assert (row["verdict"], row["description"]) == (verdict, story["description"])
        assert {"sessions": row["sessions"], "prompts": row["untold_offers"], "chosen": row["chosen"]} == story[
            "overall"
        ]
        assert row["told"] + row["chosen"] == row["runs"] == story["delegations"]
        assert row["rate_low"] <= story["overall"]["chosen"] / story["overall"]["prompts"] < row["rate_high"]


def test_every_call_has_one_outcome_in_the_scorecard(sample, truth):
    outcomes = truth["totals"]["delegations_by_outcome"]
    assert sample.scorecard(by="project").select(pl.sum(*outcomes)).row(0, named=True) == outcomes


def test_only_the_agent_that_nothing_uses_is_unused(sample, stories):
    assert sample.unused_agents()["agent_type"].to_list() == [stories["never_chosen"]["agent"]]


@pytest.mark.parametrize(
    "number", ["offers", "untold_offers", "told", "chosen", "scripted_chosen", "subagent_calls", "failed"]
)
def test_a_number_opens_to_as_many_prompts(sample, number):
    opened = sample.scorecard_prompts(number=number)
    totals = sample.scorecard().filter(pl.col(number) > 0).select("agent_type", "description_id", number)
    assert opened.height
    assert set(opened.group_by("agent_type", "description_id").len().rows()) == set(totals.rows())


def test_told_prompts_come_with_their_evidence(sample, stories):
    story = stories["vague_description"]
    told = sample.scorecard_prompts(story["agent"], "told")
    assert dict(told["trigger"].value_counts().rows()) == story["delegations_by_trigger"]
    assert told["trigger_evidence"].str.contains(story["agent"]).all()


def test_mistyped_names_suggest_the_nearest(sample):
    with pytest.raises(SublensError, match="Did you mean 'chosen'"):
        sample.scorecard_prompts("Plan", "choosen")
    with pytest.raises(SublensError, match="No description 'abc'"):
        sample.scorecard_prompts("Plan", description_id="abc")
    with pytest.raises(SublensError, match="Did you mean 'perf-helper'"):
        sample.missed("perf-helpr")


def test_the_real_rewrite_is_credited_and_the_one_at_the_upgrade_is_not(sample, stories):
    rows = sample.rewrites().to_dicts()
    for row, name, verdict in zip(rows, ("rewrite", "cosmetic_rewrite"), ("rose", "confounded"), strict=True):
        story = stories[name]
        assert (row["agent_type"], str(row["changed_at"].date()), row["verdict"]) == (
            story["agent"],
            story["date"],
            verdict,
        )
        for side in ("before", "after"):
            assert {key: row[f"{key}_{side}"] for key in story[side]} == story[side]
            assert row[f"description_{side}"] == story["description"][side]
    assert rows[1]["differs_in"] == ["client version"]
    assert rows[1]["change_low"] > 0
    assert "cannot be given the credit" in repr(sample.rewrite_answer(rows[1]["agent_type"]))


def test_a_weeks_rewrite_is_compared_with_the_weeks_before(sample, stories):
    story = stories["rewrite"]
    (row,) = week_of(sample, story).rewrites().filter("is_in_period").to_dicts()
    assert (row["agent_type"], row["verdict"]) == (story["agent"], "rose")
    assert (row["prompts_before"], row["prompts_after"]) == (story["before"]["prompts"], story["first_week"]["prompts"])


def test_the_fall_at_the_upgrade_is_found_in_its_week_and_nothing_else_is(sample, stories):
    story = stories["client_upgrade"]
    for scope in (sample, week_of(sample, story)):
        shifts = scope.upgrade_shifts().select("agent_type", "verdict", "^client_version_.*$", "is_in_period")
        assert shifts.rows() == [(story["agent"], "fell", *story["client_version"].values(), True)]
    by_version = sample.where(agent_type=story["agent"]).trigger_rate(by="client_version")
    assert by_version["chosen"].to_list() == [story["before"]["chosen"], story["after"]["chosen"]]


def test_the_vague_descriptions_misses_are_found_in_both_languages(sample, stories):
    story = stories["vague_description"]
    assert sample.agent_to_tune() == story["agent"]
    misses, triggers = sample.missed(story["agent"]), story["delegations_by_trigger"]
    named = triggers["mention"] + triggers["named"]
    assert misses["reason"].to_list() == ["named"] * named + ["similar"] * (misses.height - named)

    about_speed = "(?i)slow|bottleneck|faster|遅い|高速化"
    planted = sample.sql("from prompts anti join delegations using (prompt_id)")["text"].str.contains(about_speed).sum()
    similar = misses.filter(reason="similar")
    found = similar["text"].str.contains(about_speed)
    assert found.mean() >= 0.9
    assert found.sum() >= 0.8 * planted
    assert similar["text"].str.contains("遅い").any()
    assert set(similar["taker"]) == {"main thread"}

    words = set(sample.missing_words(story["agent"])["word"])
    assert {"slow", "bottleneck", "ボトルネック"} <= words
    assert words.isdisjoint({"perf", "helper", "agent", "the"})
    assert "bottleneck" in sample.draft_description(story["agent"])
    neighbours = sample.near_neighbours(story["agent"])
    assert neighbours.height
    assert set(neighbours["prompt_id"]).isdisjoint(misses["prompt_id"])


def test_the_overlapping_pair_and_its_winner_are_found(sample, stories):
    winner, loser = (stories["overlap"][side]["agent"] for side in ("winner", "loser"))
    (pair,) = sample.overlap().to_dicts()
    assert (pair["agent_type"], pair["rival"]) == (winner, loser)
    assert pair["wins"] > 2 * pair["rival_wins"] > 0
    assert sample.where(agent_type=loser).overlap().to_dicts() == [pytest.approx(pair)]
    assert sample.missed(loser).filter(taken_by=winner, taker="another agent").height == pair["wins"]


def test_wording_counts_each_custom_agents_prompts_once_per_feature(sample):
    rows, card = sample.wording(), sample.scorecard().filter(is_built_in=False)
    assert set(rows.group_by("feature").agg(pl.sum("untold_offers"))["untold_offers"]) == {card["untold_offers"].sum()}
    assert rows.filter(pl.col("value").is_in(["says so", "Japanese"]))["agents"].to_list() == [2, 2]


def test_the_answers_tell_the_stories(sample, stories):
    answer = sample.descriptions_answer()
    assert f"Never used: {stories['never_chosen']['agent']}." in answer
    assert "Only when told: release-scribe, perf-helper." in answer
    assert "the client version changed too" in answer
    assert "doc-writer and docs-editor compete" in sample.tune_answer("docs-editor")


def test_similarity_beats_guessing_the_commonest_agent(sample):
    row = leave_one_out(sample).row(0, named=True)
    assert row["prompts"] > row["ranked_first"] > 3 * row["commonest_right"]


@pytest.mark.parametrize("name", CHARTED)
def test_charts_draw_with_rows_and_without(sample, name):
    draw, frame = getattr(charts, name), getattr(sample, name)()
    assert "<svg" in to_svg(draw(frame))
    assert draw(frame).to_dict(validate=False) != draw(frame.clear()).to_dict(validate=False)


def test_the_command_prints_the_scorecard(cli, sample, sample_db):
    table = cli("descriptions", "--db", sample_db, "--no-load").stdout
    assert any("license-auditor" in line and "never used" in line for line in table.splitlines())
    assert "code-reviewer, rewritten on 2026-12-07: rose" in table
    assert (
        "its description lacks: slow"
        in cli("descriptions", "--db", sample_db, "--agent-type", "perf-helper", "--no-load").stdout
    )
    rows = json.loads(cli("descriptions", "--db", sample_db, "--no-load", "--format", "json", "--by", "project").stdout)
    assert [row["chosen"] for row in rows] == sample.scorecard(by="project")["chosen"].to_list()
    assert (
        "No agent was on offer" in cli("descriptions", "--db", sample_db, "--no-load", "--until", "2020-01-01").stdout
    )
