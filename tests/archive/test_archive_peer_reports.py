"""Faults that users have reported in other tools that read these transcripts, and in the client."""

import copy
import json
import os
import subprocess
import sys
import tracemalloc
from datetime import date

import pytest
from pytest import approx

import sublens
from archive.archive_tools import column, small_session
from builders import Transcript
from loading.scenarios import scenario
from sublens.trial.replay import Replay
from sublens.trial.subject import Subject

REVIEWER = "code-reviewer"
TURN_USD = 0.0003


def own(case):
    return case.usage.where(session_id=sorted(case.session_ids))


@scenario
def test_01_a_response_on_several_lines_is_one_turn_with_every_tool_call(case):
    main = case.session()
    main.reply(id="msg_01", stop=None)
    main.result(main.tool("Read", id="msg_01"))
    main.tool("Grep", id="msg_01")
    yield
    assert case.rows("turns", "input_tokens output_tokens") == [(100, 10)]
    assert case.rows("tool_calls", "tool") == ["Read", "Grep"]


@scenario
def test_02_output_that_grows_from_line_to_line_counts_at_its_largest(case):
    child = case.session().subagent()
    for output, stop in ((1, None), (4, None), (250, "end_turn")):
        child.reply(id="msg_02", stop=stop, usage={"output_tokens": output})
    yield
    assert case.rows("turns", "output_tokens is_output_final") == [(250, True)]


@scenario
def test_03_a_missing_final_count_makes_the_cost_a_lower_bound(case):
    case.session().delegate("Explore", stop=None, usage={"output_tokens": 1})
    yield
    assert case.rows("turns", "is_output_final") == [True, False]
    assert own(case).cost().select("cost_usd", "is_lower_bound").rows() == [(approx(0.00051), True)]


@scenario
def test_04_bedrock_lines_have_no_request_id(case):
    main = case.session()
    for _ in range(3):
        main.reply(id="msg_bdrk_04", model="us.anthropic.claude-sonnet-4-5-20250929-v1:0")
    yield
    assert case.rows("turns", "input_tokens cost_usd") == [(100, approx(0.00045))]


def through_a_gateway(main, message_id):
    for context in (1000, 2000, 3000):
        main.user("Go on")
        for _ in range(2):
            main.reply(id=message_id, usage={"cache_read_input_tokens": context})


@scenario
def test_05_a_gateway_gives_every_response_one_id(case):
    yield through_a_gateway(case.session(), "msg_05")
    assert case.rows("turns", "cache_read_tokens") == [1000, 2000, 3000]


@scenario
def test_05_a_gateway_with_one_id_and_equal_counts_in_two_sessions(case):
    """Sessions open alike, so their first responses can have the same input counts."""
    for day, output in ((1, 30), (2, 70)):
        main = case.session(at=f"2026-12-0{day}T10:00:00Z")
        main.user("Hello")
        main.reply(id="chatcmpl-0", usage={"output_tokens": output})
    yield
    assert case.rows("turns", "output_tokens") == [30, 70]


@scenario
def test_06_a_copy_of_a_gateways_transcript_adds_nothing(case):
    through_a_gateway(main := case.session(), "msg_06")
    case.copy(main)
    yield
    assert case.rows("turns", "cache_read_tokens") == [1000, 2000, 3000]


@scenario
def test_07_a_side_question_replays_its_parent_under_a_new_request_id(case):
    main = case.session()
    main.user("Fix the cart")
    main.reply(requestId="req_1")
    aside = main.subagent(None, agent_id="aside_question-07")
    aside.lines = [copy.deepcopy(line) | aside.common | {"requestId": "req_2"} for line in main.lines]
    aside.user("By the way, why?")
    aside.reply(usage={"output_tokens": 7})
    yield
    assert case.rows("turns", "origin output_tokens") == [(None, 10), ("internal", 7)]


@scenario(each=[(n,) for n in range(4)])
def test_08_backgrounding_copies_history_under_a_new_session_id(case, _):
    main = case.session()
    main.user("Fix the cart")
    main.delegate(REVIEWER)
    background = case.copy(main, sessionKind="bg")
    background.reply(sessionKind="bg")
    yield
    assert case.rows("turns", "session_id") == [main.session_id, main.session_id, background.session_id]
    assert case.rows("delegations", "session_id") == [main.session_id]


@scenario
def test_09_agents_of_every_depth_share_one_folder(case):
    outer = case.session().delegate("general-purpose")
    inner = outer.delegate("Explore")
    assert inner.path.parent == outer.path.parent
    yield
    [outer_run, _] = case.rows("agents", "run_id")
    assert case.rows("agents", "depth parent_run_id") == [(1, None), (2, outer_run)]


@scenario
def test_10_a_workflows_folder_is_billed(case):
    case.session().subagent(folder="subagents/workflows/wf_10").reply()
    yield
    assert case.rows("agents", "origin cost_usd") == [("workflow", approx(TURN_USD))]


@scenario
def test_11_advisor_iterations_are_added_under_their_own_model(case):
    iterations = [
        {"type": "message", "input_tokens": 100, "output_tokens": 10},
        {"type": "compaction", "input_tokens": 9000, "output_tokens": 900},
        {"type": "advisor_message", "model": "claude-opus-5-5", "input_tokens": 1000, "output_tokens": 100},
    ]
    main = case.session()
    for _ in range(2):
        main.reply(id="msg_11", usage={"iterations": iterations})
    yield
    assert case.rows("turns", "kind model cost_usd") == [
        ("response", "claude-sonnet-5-6", approx(TURN_USD)),
        ("advisor", "claude-opus-5-5", approx(0.006)),
    ]


@scenario
def test_12_one_hour_cache_writes_have_their_own_price(case):
    split = {"ephemeral_5m_input_tokens": 2000, "ephemeral_1h_input_tokens": 8000}
    case.session().reply(usage={"cache_creation_input_tokens": 10_000, "cache_creation": split})
    yield
    assert case.rows("turns", "cache_write_5m_tokens cache_write_1h_tokens") == [(2000, 8000)]
    assert case.rows("turns", "cost_usd") == approx([TURN_USD + 0.005 + 0.032])


@scenario
def test_13_the_whole_prompt_chooses_the_tier_for_the_whole_request(case):
    main = case.session()
    for fresh in (50_000, 50_001):
        usage = {"input_tokens": fresh, "cache_read_input_tokens": 50_000, "output_tokens": 1000}
        main.reply(model="claude-haiku-5-5", usage=usage)
    yield
    assert case.rows("turns", "cost_usd") == approx([0.006, 5 * 0.0060001])


@scenario
def test_14_fast_mode_is_priced_by_model(case):
    main = case.session(at="2026-03-01T10:00:00Z")
    main.reply(model="claude-opus-4-6", usage={"speed": "fast"})
    main.reply(model="claude-opus-5-5", usage={"speed": "fast"}, timestamp="2026-12-01T10:00:00Z")
    yield
    assert case.rows("turns", "cost_usd") == approx([6 * 0.00075, 2 * 0.0006])


def test_15_an_unknown_model_is_unpriced_until_the_user_prices_it(claude, db, configure):
    main = Transcript(claude)
    main.reply()
    main.reply(model="claude-opus-9")
    main.save()
    usage = sublens.load(db=db)
    assert column(usage, "select cost_usd from turns order by started_at") == [approx(TURN_USD), None]
    assert usage.cost().select("unpriced_turns", "is_lower_bound").rows() == [(1, True)]
    rates = "input = 10\noutput = 100\ncache_write_5m = 1\ncache_write_1h = 1\ncache_read = 1"
    configure(f'[[price]]\nmodel = "claude-opus-9"\n{rates}', "prices.toml")
    assert sublens.load(db=db).cost()["cost_usd"].item() == approx(TURN_USD + 0.002)


def test_16_evening_use_lands_on_the_local_day_and_week(claude, db, cli):
    small_session(claude, at="2026-12-06T20:00:00-08:00")
    local = sublens.load(db=db).where(timezone="America/Los_Angeles")
    assert local.cost(["day", "week"]).select("day", "week").rows() == [(date(2026, 12, 6), date(2026, 11, 30))]
    assert local.where(week_start="sunday").cost("week")["week"].item() == date(2026, 12, 6)
    assert "America/Los_Angeles" in cli("cost", "--by", "week", "--timezone", local.timezone, "--db", db).output


def test_17_a_large_file_is_streamed(claude, db):
    main = Transcript(claude)
    for _ in range(200):
        main.result(main.tool("Read"), "x" * 100_000)
    size = main.save().path.stat().st_size
    sublens.load(small_session(claude).path, db=db)  # so that imports are not measured
    tracemalloc.start()
    try:
        usage = sublens.load(main.path, db=db)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert column(usage, "select count(*) from tool_calls where tool = 'Read'") == [200]
    assert peak < size / 4


@scenario
def test_18_a_lone_surrogate_is_repaired(case):
    main = case.session()
    main.user("Cut mid-emoji \ud83d")
    main.reply({"type": "text", "text": "\udc00"})
    case.write(main, "\n".join(map(json.dumps, main.lines)).encode())
    yield
    assert case.rows("prompts", "text") == ["Cut mid-emoji \ufffd"]
    assert case.rows("turns", "output_tokens") == [10]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_19_links_are_followed_once(claude, tmp_path, db):
    main = small_session(tmp_path / "other-disk")
    (claude / "projects").mkdir()
    (claude / "projects" / "linked").symlink_to(main.path.parent)
    fork = Transcript(claude)
    fork.user("Go on")
    link = fork.save().path.with_suffix("") / "subagents" / main.children[0].path.name
    link.parent.mkdir(parents=True)
    link.symlink_to(main.children[0].path)
    assert sublens.load(db=db).sql("select session_id, turns from agents").rows() == [(main.session_id, 1)]


def test_20_the_usual_places_are_searched_and_listed_and_a_chosen_one_replaces_them(claude, tmp_path, cli, monkeypatch):
    from platformdirs import user_config_path

    desktop = user_config_path("Claude", appauthor=False, roaming=True) / "local-agent-mode-sessions"
    places = [claude, claude.parent / ".config" / "claude", desktop]
    for home in (*places[:2], desktop / "account" / "local_1" / ".claude", tmp_path / "chosen"):
        small_session(home)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    summary = cli("load", "--db", tmp_path / "usual.duckdb").stdout
    assert [place for place in places if f"Looked in {place}" not in summary] == []
    assert "holds 3 sessions" in summary
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "chosen"))
    assert "holds 1 session," in cli("load", "--db", tmp_path / "chosen.duckdb").stdout


def test_21_deleted_and_shortened_transcripts_keep_their_rows(claude, db):
    deleted, shortened = small_session(claude), small_session(claude)
    sublens.load(db=db)
    deleted.path.unlink()
    shortened.lines.clear()
    shortened.reply()
    shortened.save()
    assert sublens.load(db=db).sql("select count(*), sum(cost_usd) from turns").rows() == [(5, approx(5 * TURN_USD))]


@scenario
def test_22_a_declared_model_is_ignored_or_changes_on_resume(case):
    definition = case.folder / ".claude" / "agents" / "thrifty.md"
    definition.parent.mkdir(parents=True)
    definition.write_text("---\nname: thrifty\ndescription: Cheap.\nmodel: haiku\n---\n", encoding="utf-8")
    os.utime(definition, (0, 0))
    main = case.session(cwd=str(case.folder))
    main.delegate("thrifty", model="claude-haiku-4-5")
    main.delegate("thrifty", model="claude-opus-5-5")
    resumed = main.delegate("general-purpose")
    resumed.user("Go on", origin={"kind": "coordinator"})
    resumed.reply(model="claude-opus-5-5")
    yield
    assert sorted(own(case).model_mismatches().select("agent_type", "mismatch", "model", "runs").rows()) == [
        ("general-purpose", "changed during the run", "claude-opus-5-5", 1),
        ("thrifty", "not as declared", "claude-opus-5-5", 1),
    ]


@scenario
def test_23_a_fall_that_came_with_a_new_client_is_not_blamed_on_the_wording(case):
    for first_day, version, text, chosen in ((1, "2.1.219", "Finds bugs.", 3), (15, "2.1.220", "Hunts bugs.", 0)):
        for number in range(12):
            main = case.session(at=f"2026-10-{first_day + number:02}T10:00:00Z", version=version, cwd="/work/23")
            main.listing({"bug-hunter": text})
            for prompt in range(5):
                main.user("It crashes")
                main.delegate("bug-hunter") if prompt < chosen else main.reply()
    yield
    [rewrite] = own(case).rewrites("bug-hunter").to_dicts()
    assert (rewrite["change"], rewrite["verdict"]) == (approx(-0.6), "confounded")
    assert "client" in str(rewrite["differs_in"])


@scenario
def test_24_the_listing_decides_what_was_offered(case):
    folder = case.folder / ".claude" / "agents"
    folder.mkdir(parents=True)
    for name in ("skipped", "garbled"):
        content = f"---\r\nname: {name}\r\ndescription: Use when: needed\r\n---\r\n"
        (folder / f"{name}.md").write_bytes(content.encode())
        os.utime(folder / f"{name}.md", (0, 0))
    main = case.session(cwd=str(case.folder), version="2.1.229")
    main.user("Fix the cart")
    main.listing({"garbled": "Agent from a plugin"})
    main.reply()
    yield
    card = own(case).scorecard().select("agent_type", "description", "offers", "chosen", "verdict")
    assert card.rows() == [("garbled", "Agent from a plugin", 1, 0, "too little data")]


SCRIPTED_CLIENT = """
import json, sys
agents = json.loads(input())["request"]["agents"]
listed = [{"name": name, "description": agent["description"]} for name, agent in agents.items()]
ready = {"request_id": "initialize", "subtype": "success", "response": {"agents": listed}}
print(json.dumps({"type": "control_response", "response": ready}), flush=True)
input()
print(sys.argv[1])
"""


def replay(*messages):
    command = [sys.executable, "-c", SCRIPTED_CLIENT, "\n".join(map(json.dumps, messages))]
    client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    return Replay(client, Subject(REVIEWER, "Reviews.", {}, None), "Reviews.", "Check it").watch(60).outcome


def test_25_a_trial_scans_the_whole_turn_and_gives_no_verdict_without_signal():
    def uses(tool, **arguments):
        return {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": arguments}]}}

    others = [uses("Read"), uses("Bash"), uses("Agent", subagent_type="Explore")]
    end = {"type": "result", "subtype": "success"}
    assert replay(*others, uses("Agent", subagent_type=REVIEWER), end) == "triggered"
    assert replay(*others, end) == "quiet"
    assert replay(*others) == "error"
