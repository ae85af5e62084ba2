import os

import polars as pl
import pytest
from pytest import approx

from sublens import SublensError

OPUS, OLD_OPUS, SONNET, HAIKU = "claude-opus-5-6", "claude-opus-4-6", "claude-sonnet-5-6", "claude-haiku-5-5"
# The parent runs on SONNET. Agent, declared, asked, answered; then the step and the mismatch.
CASES = [
    ("alias", "opus", None, [OLD_OPUS], "definition", None),
    ("family-of-parent", "Sonnet[1m]", None, [SONNET], "definition", None),
    ("bedrock", "us.anthropic.claude-opus-4-6-v1", None, [OLD_OPUS], "definition", None),
    ("inherits", "inherit", None, [SONNET], "parent", None),
    ("variable", "inherit", None, [HAIKU], None, None),
    ("asked", "inherit", "haiku", [HAIKU], "call", None),
    ("gateway", "haiku", None, ["glm-5"], None, None),
    ("no-file", None, None, [SONNET], None, None),
    ("general-purpose", None, None, [SONNET], "parent", None),
    ("claude-code-guide", None, None, [HAIKU], "built-in", None),
    ("Explore", None, None, [HAIKU], None, None),
    ("fork", None, "haiku", [SONNET], "fork", None),
    ("ignored", "haiku", None, [SONNET], None, "not as declared"),
    ("pinned", OLD_OPUS, None, [OPUS], None, "not as declared"),
    ("forced", "haiku", "opus", [HAIKU], None, "not as asked"),
    ("overridden", "haiku", "opus", [OPUS], "call", "call overrode definition"),
    ("resumed", "haiku", None, [HAIKU, SONNET], "definition", "changed during the run"),
]


def run(session, agent, asked, models, **reply):
    call = session.call(agent, **({"model": asked} if asked else {}))
    child = session.subagent(meta={"agentType": agent, "toolUseId": call})
    for model in models:
        child.reply(model=model, **reply)
    session.result(call, details={"status": "completed", "agentId": child.agent_id})


def test_each_run_gets_its_step_and_its_mismatch(claude, session, load):
    (claude / "agents").mkdir()
    for agent, declared, asked, models, *_ in CASES:
        if declared:
            file = claude / "agents" / f"{agent}.md"
            file.write_text(f"---\nname: {agent}\ndescription: Works.\nmodel: {declared}\n---\n", encoding="utf-8")
            os.utime(file, (1.7e9, 1.7e9))
        run(session, agent, asked, models)
    run(session, "rerouted", None, [OLD_OPUS], requestedModel=OPUS)
    session.reply(model=OPUS)
    usage = load(session)
    runs = usage.run_models()
    assert set(runs["parent_model"]) == {SONNET}
    assert runs.select("agent_type", "declared_model", "asked_model", "models", "decided_by", "mismatch").rows() == [
        *CASES,
        ("rerouted", None, None, [OLD_OPUS], None, "not as requested"),
    ]
    assert usage.model_resolution()["runs"].sum() == runs.height
    assert usage.model_mismatches().select("agent_type", "expected_model", "model", "extra_usd").rows() == [
        approx(row)
        for row in [
            ("overridden", "haiku", OPUS, 0.000585),
            ("ignored", "haiku", SONNET, 0.000285),
            ("resumed", HAIKU, SONNET, 0.000285),
            ("rerouted", OPUS, OLD_OPUS, 0.00015),
            ("pinned", OLD_OPUS, OPUS, -0.00015),
            ("forced", "opus", HAIKU, -0.000585),
        ]
    ]


def test_explore_had_a_model_of_its_own_in_older_clients(session, load):
    session.common["version"] = "2.1.197"
    run(session, "Explore", None, [HAIKU])
    assert load(session).run_models()["decided_by"].to_list() == ["built-in"]


def test_it_finds_the_planted_mismatch_and_no_other(sample, truth):
    story = truth["stories"]["model_mismatch"]
    found = sample.model_mismatches().select("agent_type", "expected_model", "model", "runs")
    assert found.rows() == [(story["agent"], story["declared_model"], *pair) for pair in story["runs_by_model"].items()]
    assert f"{story['agent']} ran on" in sample.models_answer()


def test_the_mix_has_shares_within_each_group(sample, truth):
    mix = sample.model_mix("agent_type")
    sums = mix.group_by("agent_type").agg(pl.col("turn_share", "token_share", "cost_share").sum()).drop("agent_type")
    assert sums.unpivot()["value"].to_list() == approx([1] * sums.height * 3)
    story = truth["stories"]["cost_jump"]
    assert dict(mix.filter(agent_type=story["agent"]).select("model", "runs").iter_rows()) == story["runs_by_model"]


def test_what_if_reprices_the_same_tokens(session, load):
    session.delegate("reader", model=OLD_OPUS, usage={"input_tokens": 200_000, "output_tokens": 0})
    session.delegate("reader", model="mystery", usage={"input_tokens": 10_000, "output_tokens": 0})
    reader = load(session).where(agent_type="reader")
    # The long prompt takes Haiku's higher tier, and the turn with no price is not in the change.
    assert reader.what_if("Haiku").row(0) == approx(("reader", HAIKU, 2, 1, 0.101, -0.9, -0.9, 1))
    assert reader.what_if("opus").select("what_if_model", "change_usd").row(0) == (OLD_OPUS, 0)
    with pytest.raises(SublensError, match="Did you mean 'haiku'"):
        reader.what_if("hiaku")
