"""Each way in which a client lays a delegation out on disk."""

import copy

from pytest import approx

from builders import Transcript
from loading.scenarios import scenario

REVIEWER = "code-reviewer"
RUN = "agent_type origin depth is_background outcome"
TURN_USD = 0.0003


def asked(case, **options):
    main = case.session(**options)
    main.user("Fix the cart")
    return main


def launch(main, agent_type=REVIEWER):
    call = main.call(agent_type)
    child = main.subagent(meta={"agentType": agent_type, "toolUseId": call, "requestShape": "background"})
    main.result(call, "Async agent launched", {"status": "async_launched", "agentId": child.agent_id})
    return child


def sidechain(main, task):
    """A 1.0 subagent: lines with no agent id, to be mixed into the main file."""
    chain = Transcript(main.home, session_id=main.session_id, version="1.0.128")
    chain.clock = main.clock
    chain.common["isSidechain"] = True
    chain.user(task)
    return chain


def beside(main, task, agent_id):
    """A 2.0 subagent, whose file lies beside the session's."""
    child = main.subagent(task, agent_id=agent_id)
    child.path = main.path.with_name(child.path.name)
    return child


def progress(main, child, call):
    for line in child.lines:
        embedded = {name: line[name] for name in ("type", "uuid", "timestamp", "message")}
        data = {"type": "agent_progress", "agentId": child.agent_id, "message": embedded}
        main.line("progress", data=data, parentToolUseID=call)


@scenario
def test_a_foreground_run_in_every_table(case):
    main = asked(case)
    child = main.delegate(REVIEWER)
    main.reply()
    yield
    prompt, [run] = main.lines[0]["uuid"], case.rows("agents", "run_id")
    assert case.rows("sessions", "session_id project client_version") == [(main.session_id, "shop", "2.1.358")]
    assert case.rows("agents", RUN) == [(REVIEWER, "call", 1, False, "completed")]
    assert case.rows("agents", "agent_id tool_use_id parent_run_id") == [(child.agent_id, child.call_id, None)]
    assert case.rows("turns", "run_id prompt_id") == [(None, prompt), (run, prompt), (None, prompt)]
    assert case.rows("tool_calls", "tool run_id is_error duration_ms") == [("Agent", None, False, 3000)]
    assert case.rows("delegations", "tool_use_id run_id prompt_id") == [(child.call_id, run, prompt)]
    [(started, ended)] = case.rows("agents", "started_at ended_at")
    assert (f"{started:%T}", f"{ended:%T}") == ("10:00:03", "10:00:04")


@scenario
def test_client_1_0_mixes_parallel_chains_into_the_main_file(case):
    main = asked(case, version="1.0.128")
    calls = [main.call(name, f"Task for {name}", tool="Task", run_in_background=True) for name in ("a", "b")]
    second, first = sidechain(main, "Task for b"), sidechain(main, "Task for a")
    first.reply(stop=None, usage={"output_tokens": 11})
    second.reply(stop=None, usage={"output_tokens": 22})
    main.lines += sorted(first.lines + second.lines, key=lambda line: line["timestamp"])
    for call in calls:
        main.result(call, "Report.", {"totalTokens": 999})
    yield
    assert case.rows("agents", RUN) == [(name, "call", 1, False, "completed") for name in "ba"]
    assert case.rows("agents", "agent_id") == [None, None]
    assert case.rows("turns", "agent_type output_tokens is_output_final")[2:] == [("a", 11, True), ("b", 22, True)]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario
def test_client_1_0_pairs_calls_with_the_same_task_in_order(case):
    main = asked(case, version="1.0.128")
    calls = [main.call(name, tool="Task") for name in ("a", "b")]
    for _ in calls:
        main.lines += sidechain(main, "Look at the cart.").lines
    for call in calls:
        main.result(call)
    yield
    assert case.rows("agents", "tool_use_id has_transcript") == [(call, True) for call in calls]


@scenario
def test_client_2_0_has_agent_files_beside_the_session_and_warm_ups(case):
    main = case.session(version="2.0.77")
    beside(main, "Warmup", "a000001").reply()
    beside(main, None, "a000002").reply()
    main.user("Fix the cart")
    call = main.call("Explore", tool="Task")
    beside(main, "Look at the cart.", "a000003").reply()
    main.result(call, "Report.", {"status": "completed", "agentId": "a000003"})
    yield
    assert case.rows("agents", "agent_id origin tool_use_id") == [
        ("a000001", "internal", None),
        ("a000002", "internal", None),
        ("a000003", "call", call),
    ]
    assert case.rows("agents", "cost_usd") == approx([TURN_USD] * 3)
    assert case.rows("delegations", "agent_type") == ["Explore"]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario
def test_one_agent_id_in_two_sessions_is_two_runs(case):
    for agent_type in ("Explore", "Plan"):
        main = asked(case, version="2.1.59")
        call = main.call(agent_type)
        main.subagent(agent_id="a1b2c3d").reply()
        main.result(call, "Report.", {"status": "completed", "agentId": "a1b2c3d"})
    yield
    assert sorted(case.rows("agents", "agent_type turns")) == [("Explore", 1), ("Plan", 1)]


@scenario(each=[(True,), (False,)])
def test_progress_records_count_only_where_the_file_is_gone(case, has_file):
    main = asked(case, version="2.1.59")
    call = main.call("Explore")
    child = main.subagent()
    child.result(child.tool("Grep"))
    progress(main, child, call)
    child.reply()
    main.result(call, "Report.", {"status": "completed", "agentId": child.agent_id})
    main.children = main.children * has_file
    yield
    assert case.rows("agents", "has_transcript turns outcome") == [(has_file, 1 + has_file, "completed")]
    assert case.rows("tool_calls", "tool agent_type") == [("Agent", None), ("Grep", "Explore")]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario
def test_a_run_whose_file_is_gone_has_a_row_and_no_cost(case):
    main = asked(case)
    main.delegate(REVIEWER)
    main.children.clear()
    yield
    assert case.rows("agents", RUN) == [(REVIEWER, "call", 1, False, "completed")]
    assert case.rows("agents", "has_transcript cost_usd") == [(False, None)]


@scenario
def test_a_run_whose_session_file_is_gone_keeps_its_type_and_cost(case):
    main = asked(case, saved=False)
    case.transcripts.append(main.delegate(REVIEWER))
    yield
    assert case.rows("agents", "agent_type origin cost_usd") == [(REVIEWER, "call", approx(TURN_USD))]
    assert case.rows("sessions", "project") == ["shop"]


@scenario
def test_nested_runs_have_parents_depths_and_tree_costs(case):
    main = asked(case)
    main.delegate("a").delegate("b").delegate("c")
    yield
    a, b, _ = case.rows("agents", "run_id")
    assert case.rows("agents", "depth parent_run_id") == [(1, None), (2, a), (3, b)]
    assert case.rows("agents", "cost_usd") == approx([2 * TURN_USD, 2 * TURN_USD, TURN_USD])
    assert case.rows("agents", "tree_cost_usd") == approx([5 * TURN_USD, 3 * TURN_USD, TURN_USD])
    assert case.rows("delegations", "caller_run_id") == [None, a, b]
    assert set(case.rows("turns", "prompt_id")) == {main.lines[0]["uuid"]}


@scenario
def test_parallel_calls_in_one_response_are_one_turn(case):
    main = asked(case)
    calls = [main.tool("Agent", {"prompt": "Look."}, id="msg_parallel") for _ in range(3)]
    children = [main.subagent("Look.", meta={"toolUseId": call}) for call in reversed(calls)]
    for call in calls:
        main.result(call)
    yield
    assert case.rows("turns", "message_id") == ["msg_parallel"]
    assert case.rows("agents", "agent_id tool_use_id") == [(c.agent_id, c.meta["toolUseId"]) for c in children]
    assert case.rows("delegations", "agent_type") == ["general-purpose"] * 3


@scenario
def test_a_background_run_belongs_to_the_prompt_that_started_it(case):
    main = asked(case)
    child = launch(main)
    main.user("Meanwhile, something else")
    child.reply()
    main.notify(child.agent_id)
    main.notify("bshelljob")
    yield
    assert case.rows("agents", RUN) == [(REVIEWER, "call", 1, True, "completed")]
    assert set(case.rows("turns", "prompt_id")) == {main.lines[0]["uuid"]}
    assert len(case.rows("prompts", "text")) == 2


@scenario
def test_a_forks_copy_of_its_call_belongs_to_the_parent(case):
    main = asked(case)
    call = main.call("fork")
    fork = main.subagent(None, meta={"agentType": "fork", "isFork": True, "toolUseId": call})
    replay = copy.deepcopy(main.lines[-1]) | fork.common
    replay["message"]["usage"]["output_tokens"] = 1
    fork.lines = [{"type": "fork-context-ref", "agentId": fork.agent_id}, replay]
    fork.result(call, "Fork started")
    fork.lines[-1]["message"]["content"].append({"type": "text", "text": "Look at the cart."})
    fork.reply()
    main.result(call, "Report.", {"status": "completed", "agentId": fork.agent_id})
    yield
    assert case.rows("agents", RUN) == [("fork", "call", 1, False, "completed")]
    assert case.rows("turns", "agent_type output_tokens") == [(None, 10), ("fork", 10)]
    assert case.rows("tool_calls", "run_id duration_ms") == [(None, 3000)]
    assert case.rows("delegations", "caller_run_id") == [None]


@scenario
def test_subtask_is_a_run_with_no_call(case):
    main = case.session()
    main.line("system", content="<command-name>/subtask</command-name><command-args>Look</command-args>")
    child = main.subagent("Look", meta={"agentType": "fork", "isFork": True})
    main.line("system", subtype="informational", launchedAgentId=child.agent_id)
    child.reply()
    main.notify(child.agent_id)
    yield
    assert case.rows("agents", RUN) == [("fork", "subtask", 1, True, "completed")]
    assert case.rows("agents", "tool_use_id prompt_id") == [(None, main.lines[0]["uuid"])]
    assert case.rows("delegations", "tool_use_id") == []


def skill_fork(main):
    child = main.subagent("Base directory for this skill: /skills/audit\n\nAudit.", meta={"agentType": "Explore"})
    child.reply()
    return child


@scenario
def test_a_skill_forked_by_the_model(case):
    main = asked(case)
    call = main.tool("Skill", {"skill": "audit"})
    details = {"status": "forked", "agentId": skill_fork(main).agent_id}
    main.result(call, 'Skill "audit" completed (forked execution).', details)
    yield
    assert case.rows("agents", RUN) == [("Explore", "skill", 1, False, "completed")]
    assert case.rows("agents", "tool_use_id prompt_id") == [(None, main.lines[0]["uuid"])]
    assert case.rows("delegations", "tool_use_id") == []


@scenario(each=[(True,), (False,)])
def test_a_forked_skill_that_was_typed(case, is_interactive):
    main = case.session()
    main.user("<command-name>/audit</command-name>")
    child = skill_fork(main)
    if is_interactive:
        mark = f'<forked-skill-launch>{{"agentId":"{child.agent_id}"}}</forked-skill-launch>'
        main.line("system", content=f"<local-command-stdout>Started</local-command-stdout>\n{mark}")
    yield
    assert case.rows("agents", RUN) == [("Explore", "skill", 1, is_interactive, "completed")]
    assert case.rows("turns", "prompt_id") == [main.lines[0]["uuid"]]


@scenario
def test_a_workflows_agents_run_in_the_background_and_its_journal_is_no_transcript(case):
    main = asked(case)
    main.result(main.tool("Workflow"), "Started", {"status": "async_launched", "runId": "wf_1"})
    meta = {"agentType": "workflow-subagent", "requestShape": "foreground", "spawnDepth": 1}
    child = main.subagent(folder="subagents/workflows/wf_1", meta=meta)
    child.reply()
    child.save().path.with_name("journal.jsonl").write_bytes(b"not a transcript\n")
    yield
    assert case.rows("agents", RUN) == [("workflow-subagent", "workflow", 1, True, "completed")]
    assert case.rows("load_problems", "problem") == []


@scenario(each=[("idle", "completed"), ("end_turn", "completed"), (None, "unfinished")])
def test_a_teammate_has_its_type_and_not_its_name(case, end, outcome):
    main = asked(case)
    call = main.call(REVIEWER, name="alice")
    meta = {"agentType": "alice", "customAgentType": REVIEWER, "taskKind": "in_process_teammate", "spawnDepth": 0}
    task = '<teammate-message teammate_id="lead">\nLook at the cart.\n</teammate-message>'
    child = main.subagent(task, agent_id="aalice-0b1c", meta=meta)
    main.result(call, "Spawned", {"status": "teammate_spawned", "agentId": child.agent_id, "name": "alice"})
    child.reply(stop="end_turn" if end == "end_turn" else None)
    if end == "idle":
        main.user('<teammate-message teammate_id="alice">\n{"type":"idle_notification"}\n</teammate-message>')
    yield
    assert case.rows("agents", RUN) == [(REVIEWER, "teammate", 1, True, outcome)]
    assert case.rows("agents", "tool_use_id") == [call]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario(each=[(True, "completed"), (False, "unfinished")])
def test_send_message_resumes_the_same_run(case, has_ended, outcome):
    main = asked(case)
    child = main.delegate(REVIEWER)
    main.result(main.tool("SendMessage"), "Resuming", {"resumedAgentId": child.agent_id})
    child.user("And the tests", origin={"kind": "coordinator"})
    child.tool("Read")
    if has_ended:
        main.notify(child.agent_id)
    yield
    assert case.rows("agents", "tool_use_id turns outcome") == [(child.call_id, 2, outcome)]
    assert case.rows("delegations", "outcome") == ["completed"]


@scenario
def test_an_older_resume_call_is_a_second_delegation_to_the_same_run(case):
    main = asked(case, version="2.1.59")
    child = main.delegate(REVIEWER)
    child.meta = None
    main.user("Go on")
    call = main.call(None, "And the tests", resume=child.agent_id)
    child.user("And the tests")
    child.reply()
    main.result(call, "Report.", {"status": "completed", "agentId": child.agent_id})
    yield
    [run] = case.rows("agents", "run_id")
    assert case.rows("agents", "tool_use_id turns") == [(child.call_id, 2)]
    assert case.rows("delegations", "run_id agent_type is_resume") == [(run, REVIEWER, False), (run, REVIEWER, True)]


@scenario
def test_a_refused_resume_makes_no_run(case):
    main = asked(case, version="2.1.59")
    main.result(main.call(None, resume="a999999"), "No transcript found for agent ID: a999999", error=True)
    yield
    assert case.rows("delegations", "outcome run_id") == [("refused", None)]
    assert case.rows("agents", "run_id") == []


@scenario
def test_a_session_run_as_an_agent_is_no_delegation(case):
    main = case.session()
    main.lines += [{"type": "agent-setting", "agentSetting": "doc-writer", "sessionId": main.session_id}] * 2
    main.user("Write the docs")
    main.reply()
    yield
    assert case.rows("sessions", "session_agent project") == [("doc-writer", "shop")]
    assert case.rows("agents", "run_id") == []


@scenario
def test_a_worktree_agent_stays_in_its_parents_project(case):
    main = asked(case)
    for line in main.delegate(REVIEWER).lines:
        line["cwd"] = "/home/dev/shop/.claude/worktrees/agent-a1"
    yield
    assert case.rows("sessions", "project folder") == [("shop", "/home/dev/shop")]
    assert case.rows("agents", "project") == ["shop"]


@scenario
def test_a_loosely_spelt_type_is_the_one_that_ran(case):
    main = asked(case, version="2.1.59")
    main.listing({REVIEWER: "Reviews code."})
    main.delegate("Code Reviewer").meta = None
    main.delegate(None).meta = None
    yield
    assert case.rows("delegations", "agent_type") == [REVIEWER, "general-purpose"]


@scenario
def test_other_task_tools_are_no_delegations(case):
    main = asked(case)
    for tool in ("TaskCreate", "TaskUpdate", "TaskOutput", "TaskStop", "mcp__x__Agent"):
        main.result(main.call(REVIEWER, tool=tool))
    yield
    assert len(case.rows("tool_calls", "tool")) == 5
    assert case.rows("delegations", "tool_use_id") == case.rows("agents", "run_id") == []


@scenario
def test_an_agent_file_that_matches_no_call_is_of_unknown_origin(case):
    asked(case, version="2.1.40").subagent().reply()
    yield
    assert case.rows("agents", "origin agent_type depth turns") == [("unknown", None, None, 1)]


@scenario
def test_a_compaction_helper_is_billed_for_its_own_reply_only(case):
    main = asked(case, version="2.1.59")
    main.delegate(REVIEWER)
    helper = main.subagent(None, agent_id="acompact-1a2b3c")
    helper.lines = [line | helper.common for line in main.lines]
    helper.user("Summarise the conversation")
    helper.reply()
    main.user("This session is being continued from a previous conversation.", isCompactSummary=True)
    yield
    assert case.rows("turns", "origin kind") == [(None, "response"), ("call", "response"), ("internal", "response")]
    assert sorted(case.rows("agents", "origin depth")) == [("call", 1), ("internal", 1)]
    assert case.rows("delegations", "caller_run_id") == [None]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario
def test_compaction_is_recovered_from_the_model_calls_file(case):
    main = asked(case)
    calls = main.subagent(None, agent_id="model-calls")
    calls.path = calls.path.parent / "model-calls" / "calls.jsonl.record"
    for _ in range(2):
        calls.attachment("model_call", sent={"model": "claude-sonnet-5-6"})
        calls.user("Summarise the conversation", isMeta=True)
        calls.attachment("model_call", came={"usage": {"input_tokens": 100, "output_tokens": 10}})
    yield
    assert case.rows("turns", "kind model cost_usd") == [("compaction", "claude-sonnet-5-6", approx(TURN_USD))] * 2
    assert set(case.rows("agents", "origin")) <= {"internal"}


def assert_counted_once(case, main, later):
    first, second = main.session_id, later.session_id
    assert case.rows("prompts", "session_id") == case.rows("sessions", "session_id") == [first, second]
    assert case.rows("turns", "session_id") == [first, first, second]
    for table in ("agents", "delegations", "tool_calls"):
        assert case.rows(table, "session_id") == [first]


def go_on(later):
    later.user("Go on")
    later.reply()


@scenario
def test_history_copied_under_its_old_id(case):
    main = asked(case, version="2.1.59")
    main.delegate(REVIEWER)
    go_on(later := case.copy(main, keeps_id=True))
    yield
    assert_counted_once(case, main, later)


# Session ids break ties, so each of these runs with several.
@scenario(each=[(n,) for n in range(4)])
def test_fork_session_rewrites_the_id_and_leaves_no_marker(case, _):
    main = asked(case)
    main.delegate(REVIEWER)
    later = case.copy(main)
    later.lines.insert(0, {"type": "queue-operation", "operation": "enqueue", "timestamp": main.clock.tick()})
    go_on(later)
    yield
    assert_counted_once(case, main, later)


@scenario(each=[(n,) for n in range(4)])
def test_branch_copies_the_subagent_files_too(case, _):
    main = asked(case)
    child = main.delegate(REVIEWER)
    later = case.copy(main, forkedFrom={"sessionId": main.session_id})
    twin = later.subagent(None, agent_id=child.agent_id, meta=child.meta)
    twin.lines = [line | {"sessionId": later.session_id} for line in child.lines]
    go_on(later)
    yield
    assert_counted_once(case, main, later)


@scenario
def test_several_sessions_in_one_file(case):
    main = asked(case)
    main.reply()
    go_on(second := case.session(saved=False, at="2026-12-02T10:00:00Z"))
    main.lines += second.lines
    yield
    assert case.rows("turns", "session_id") == [main.session_id, second.session_id]


@scenario
def test_the_clients_total_is_split_between_the_sessions_that_added_to_it(case):
    sessions = [asked(case, at=f"2026-12-0{day}T10:00:00Z") for day in range(1, 5)]
    # Resumed, forked from that, cleared, and killed before it wrote any.
    totals = [[(11, 1.0), (11, 1.0), (11, 1.5)], [(11, 2.25)], [(12, 0.5)], []]
    for main, written in zip(sessions, totals, strict=True):
        main.lines += [{"type": "cost-state", "startTime": start, "totalCostUSD": usd} for start, usd in written]
    yield
    assert case.rows("sessions", "client_cost_usd") == [1.5, 0.75, 0.5, None]


@scenario(each=[("speed", "fast", 2), ("inference_geo", "us", 1.1)])
def test_what_only_the_last_line_of_a_response_says_sets_its_price(case, name, value, factor):
    main, response = asked(case), {"id": f"msg_late_{name}", "model": "claude-opus-5-5"}
    main.reply(stop=None, usage={"output_tokens": 1}, **response)
    main.reply(usage={name: value}, **response)
    yield
    assert case.rows("turns", "cost_usd") == approx([0.0006 * factor])


@scenario
def test_a_turn_keeps_what_was_asked_for_and_is_priced_as_what_answered(case):
    usage = {"server_tool_use": {"web_search_requests": 2}}
    asked(case).reply(usage=usage, requestedModel="claude-opus-5-6", effort="high")
    yield
    assert case.rows("turns", "requested_model effort cost_usd") == [("claude-opus-5-6", "high", approx(0.0203))]
