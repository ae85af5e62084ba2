"""Data that stops making sense raises an alarm with the client's version. Harmless novelty raises none."""

from archive.archive_tools import column
from builders import Transcript
from loading.scenarios import scenario


def alarms(case, version):
    return column(case.usage, f"select sign from format_drift where client_version = '{version}'")


def listed(case, version):
    main = case.session(version=version)
    main.user("Fix the cart")
    main.listing({"Explore": "Searches."})
    return main


@scenario
def test_agent_files_that_match_no_call(case):
    main = listed(case, "3.0.1")
    main.result(main.call("Explore", tool="Spawn"))
    main.subagent().reply()
    yield
    assert ["match no call" in sign for sign in alarms(case, "3.0.1")] == [True]


@scenario
def test_responses_with_no_usage(case):
    listed(case, "3.0.2").reply()["message"]["usage"] = {"tokens_in": 5}
    yield
    assert alarms(case, "3.0.2") == ["responses have no usage"]


@scenario
def test_responses_whose_output_count_has_moved(case):
    del listed(case, "3.0.3").reply()["message"]["usage"]["output_tokens"]
    yield
    assert alarms(case, "3.0.3") == ["responses have no usage"]


@scenario
def test_the_alarm_names_the_version_that_wrote_the_lines(case):
    main = listed(case, "3.0.4")
    main.reply()
    main.common["version"] = "3.0.5"
    main.user("Resumed after an upgrade")
    del main.reply()["message"]["usage"]
    yield
    assert (alarms(case, "3.0.4"), alarms(case, "3.0.5")) == ([], ["responses have no usage"])


@scenario(each=[("2.1.177", 0), ("2.1.178", 1), ("10.0.0", 1), ("3.1.0-beta.1", 1)])
def test_calls_with_no_listing(case, version, count):
    case.session(version=version).delegate("Explore")
    yield
    assert ["no listing" in sign for sign in alarms(case, version)] == [True] * count


@scenario
def test_agent_files_whose_session_file_is_gone_raise_no_alarm(case):
    child = case.session(version="3.0.6", saved=False).subagent()
    child.reply()
    case.transcripts.append(child)
    yield
    assert alarms(case, "3.0.6") == []


@scenario
def test_new_records_and_fields_raise_no_alarm(case):
    main = listed(case, "3.0.7")
    main.line("weather", message="sunny", data=[1])
    main.attachment("novelty", content={"a": 1}, sent=True, addedTypes=3)
    main.line("system", subtype="novelty", content=[{"a": 1}], message="hello")
    main.line("progress", data={"type": "novelty", "message": {"type": 7}})
    main.reply({"type": "novelty", "id": 7, "content": 5}, usage={"novelty": 1}, novelty=[1])
    main.delegate("Explore")
    yield
    assert alarms(case, "3.0.7") == []
    assert case.rows("load_problems", "problem") == []
    assert len(case.rows("turns", "cost_usd")) == 3


def test_every_load_summary_says_so(claude, db, cli):
    main = Transcript(claude, version="3.0.0")
    del main.reply()["message"]["usage"]
    main.save()
    for _ in range(2):
        assert "Claude Code 3.0.0: 1 of 1 responses have no usage" in cli("load", "--db", db).stdout
