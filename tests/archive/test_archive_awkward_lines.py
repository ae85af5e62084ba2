"""Awkward lines give the right rows, or a row of load_problems that names the cause."""

import json

import sublens
from builders import Transcript
from loading.scenarios import scenario

TEXT = "カートを直して"


def chat(case):
    main = case.session()
    main.user(TEXT)
    main.reply()
    return main


def respelt(content, **options):
    return "".join(json.dumps(json.loads(line), **options) + "\n" for line in content.splitlines()).encode()


@scenario(
    each=[
        ("BOM", lambda content: b"\xef\xbb\xbf" + content),
        ("CRLF", lambda content: content.replace(b"\n", b"\r\n")),
        ("blank lines", lambda content: b"\n" + content.replace(b"\n", b"\n \t\r\n\n")),
        ("no last newline", lambda content: content.rstrip()),
        ("a last line being written", lambda content: content + '{"type": "user", "text": "語'.encode()[:-1]),
        ("two records on a line", lambda content: content.replace(b"\n", b"", 1)),
        ("zeros after a power cut", lambda content: content.replace(b"\n", b"\n\0\0\0\0")),
        ("escapes and another key order", lambda content: respelt(content, sort_keys=True)),
        ("every line twice", lambda content: content * 2),
        ("a time with an offset", lambda content: content.replace(b"T10:00:02.000Z", b"T19:00:02+09:00")),
        ("counts as text", lambda content: content.replace(b": 100,", b': "100",').replace(b": 10}", b": 10.0}")),
        ("NaN in an unused field", lambda content: content.replace(b'"cwd"', b'"score": NaN, "cwd"')),
        ("an unknown record", lambda content: content + b'{"type": "mood", "message": 5, "timestamp": "noon"}\n'),
        ("a request blob", lambda content: content + b'{"type": "api-request-blob", "message": {"content": "x"}}\n'),
    ]
)
def test_the_same_rows_as_a_clean_file(case, _, change):
    main = chat(case)
    case.write(main, change(main.content()))
    yield
    assert case.rows("prompts", "text") == [TEXT]
    [(started_at, *tokens)] = case.rows("turns", "started_at input_tokens output_tokens")
    assert (started_at.isoformat(), tokens) == ("2026-12-01T10:00:02+00:00", [100, 10])
    assert case.rows("load_problems", "problem") == []


@scenario(
    each=[
        ("not valid JSON", b'{"type": "user", "mess\n'),
        ("not valid JSON", b"\xff\xfe\x01 binary\n"),
        ("not valid JSON", b'{"parentUuid": null, "message": {"content": "a stump with the next record on it'),
        ("not an object", b"[1, 2]\n"),
        ("not an object", b"null\n"),
        ("nested", b'{"type": "user", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}\n"),
        ("number is too long", b'{"type": "cost-state", "startTime": ' + b"9" * 5000 + b"}\n"),
    ]
)
def test_a_damaged_line_is_named_and_the_rest_loads(case, cause, line):
    main = chat(case)
    case.write(main, main.content().replace(b"\n", b"\n" + line, 1))
    yield
    [(file, number, problem)] = case.rows("load_problems", "file line problem")
    assert (file, number) == (str(main.path), 2)
    assert cause in problem
    assert case.rows("turns", "prompt_id") == case.rows("prompts", "prompt_id") == [main.lines[0]["uuid"]]


@scenario(each=[(rb"\ud83d", "\ufffd"), (b"\xff", "\ufffd"), (rb"\u0000", "\0"), (b"\t", "\t")])
def test_text_that_is_not_valid_is_repaired(case, raw, repaired):
    main = case.session()
    main.user("a§b")
    main.user([{"type": "text", "text": "a§b"}])
    main.result(main.call("Explore", "a§b", description="a§b"), "a§b", {"status": "completed", "content": "a§b"})
    case.write(main, main.content().replace("§".encode(), raw))
    yield
    assert case.rows("prompts", "text") == [f"a{repaired}b"] * 2
    assert case.rows("delegations", "task_label outcome") == [(f"a{repaired}b", "completed")]


@scenario(each=[("many",), (-5,), (10**30,), (1.5,), ([100],)])
def test_a_count_that_makes_no_sense_leaves_the_cost_unknown(case, count):
    case.session(version="2.1.1").reply(usage={"input_tokens": count})
    yield
    assert case.rows("turns", "input_tokens cost_usd") == [(None, None)]
    assert "input_tokens" in case.rows("load_problems", "problem")[0]


@scenario
def test_one_line_of_a_response_without_usage_makes_no_second_turn(case):
    main = case.session()
    del main.reply(id="msg_half_counted", stop=None)["message"]["usage"]
    main.reply(id="msg_half_counted")
    yield
    assert case.rows("turns", "input_tokens") == [100]


@scenario(each=[("cwd", 7), ("isSidechain", {}), ("origin", "human"), ("effort", {"level": 1}), ("version", [2])])
def test_a_field_of_another_type_costs_only_that_field(case, name, value):
    case.session().reply(**{name: value})
    yield
    assert case.rows("turns", "output_tokens") == [10]
    assert [name in problem for problem in case.rows("load_problems", "problem")] == [True]


@scenario
def test_a_results_field_of_another_type_does_not_lose_the_outcome(case):
    main = case.session()
    main.result(main.call("Explore"), "Report.", {"status": "completed", "agentId": "a1", "task": "Look."})
    yield
    assert case.rows("agents", "agent_id outcome") == [("a1", "completed")]


@scenario
def test_a_meta_field_of_another_type_does_not_lose_the_others(case):
    main = case.session(version="2.1.2")
    main.subagent(meta={"agentType": "Explore", "spawnDepth": "deep"}).reply()
    yield
    assert case.rows("agents", "agent_type") == ["Explore"]


@scenario(each=[("not an object",), ({"subagent_type": ["Explore"], "prompt": 5},), (None,)])
def test_a_call_with_bad_input_is_still_a_delegation(case, arguments):
    main = case.session()
    call = main.call(None)
    main.lines[-1]["message"]["content"][0]["input"] = arguments
    main.result(call, "InputValidationError", error=True)
    yield
    assert case.rows("delegations", "refusal") == ["bad input"]


def test_a_time_that_makes_no_sense_is_unknown_and_keeps_the_turn(claude, db):
    main = Transcript(claude)
    for timestamp in ("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "noon", None):
        main.reply(timestamp=timestamp)
    main.save()
    assert sublens.load(db=db).sql("select started_at, output_tokens from turns").rows() == [(None, 10)] * 4


@scenario(each=[("/home/dev/a\0b",), ("/" + "long/" * 2000,), ("/" + "x" * 300,), ("relative/path",), ("",)])
def test_any_working_folder_loads(case, cwd):
    case.session(cwd=cwd).reply()
    yield
    assert case.rows("turns", "output_tokens") == [10]


@scenario
def test_runs_that_are_each_others_parents_load(case):
    main = case.session()
    for own, other in (("a1", "a2"), ("a2", "a1")):
        main.subagent(agent_id=own, meta={"parentAgentId": other, "toolUseId": f"toolu_loop_{own}"}).reply()
    yield
    assert case.rows("agents", "turns") == [1, 1]


@scenario(each=[(b"",), (b"\n\n",), (b'{"type": "summary", "summary": "A title"}\n',)])
def test_a_file_with_no_conversation_is_no_session_and_no_problem(case, content):
    case.write(case.session(), content)
    yield
    assert case.rows("sessions", "session_id") == case.rows("load_problems", "problem") == []


def test_a_depth_that_makes_no_sense_does_not_stop_the_load(claude, db):
    main = Transcript(claude)
    main.subagent(meta={"spawnDepth": 2**31}).reply()
    main.save()
    assert sublens.load(db=db).sql("select turns from agents").item() == 1
