"""Every refusal, failure and other end of a delegation."""

from loading.scenarios import scenario

REVIEWER = "code-reviewer"
DECLINED = "The user doesn't want to proceed with this tool use."
TERMINATED = "Agent terminated early due to an API error: overloaded"


def started(case, **meta):
    main = case.session()
    main.user("Fix the cart")
    call = main.call(REVIEWER)
    child = main.subagent(meta={"agentType": REVIEWER, "toolUseId": call} | meta)
    child.tool("Read")
    return main, call, child


def in_background(case, **meta):
    main, call, child = started(case, **meta)
    main.result(call, "Async agent launched", {"status": "async_launched", "agentId": child.agent_id})
    return main, child


def notice(child, status, report=""):
    return (
        f"<task-notification>\n<task-id>{child.agent_id}</task-id>\n<status>{status}</status>\n"
        f"<result>{report}</result>\n</task-notification>"
    )


def assert_outcome(case, outcome):
    assert case.rows("agents", "outcome") == case.rows("delegations", "outcome") == [outcome]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario(
    each=[
        ("unknown agent", "Agent type 'nobody' not found. Available agents: Explore"),
        ("permission rule", "Agent type 'nobody' has been denied by permission rule 'Agent(nobody)'."),
        ("concurrency limit", "Concurrent subagent limit reached."),
        ("depth limit", "<tool_use_error>Error: No such tool available: Agent</tool_use_error>"),
        ("bad input", "<tool_use_error>InputValidationError: prompt is missing</tool_use_error>"),
        ("sibling failed", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
        ("user", DECLINED),
        ("hook", "PreToolUse:Agent hook error: not on Fridays"),
        ("other", "Something new went wrong"),
    ]
)
def test_a_refused_call_starts_no_run(case, reason, text):
    main = case.session()
    main.result(main.call("nobody"), text, f"Error: {text}", error=True)
    yield
    assert case.rows("delegations", "outcome agent_type run_id") == [("refused", "nobody", None)]
    assert case.rows("delegations", "refusal refusal_detail") == [(reason, text)]
    assert case.rows("tool_calls", "is_error") == [True]
    assert case.rows("agents", "run_id") == []


@scenario
def test_a_retry_with_the_same_task_gets_the_run(case):
    main = case.session(version="2.1.59")
    main.result(main.call(REVIEWER), DECLINED, error=True)
    retry = main.call(REVIEWER)
    main.subagent().reply(stop=None)
    yield
    assert case.rows("delegations", "outcome") == ["refused", "unfinished"]
    assert case.rows("agents", "tool_use_id") == [retry]


@scenario(each=[({"toolCallEnded": "stopped_during_run"},), ({},)])
def test_escape_while_it_runs_is_stopped(case, mark):
    main, call, _ = started(case)
    main.result(call, DECLINED, "User rejected tool use", error=True, **mark)
    main.user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    yield
    assert_outcome(case, "stopped")


@scenario
def test_the_turn_limit_is_not_completed(case):
    main, call, child = started(case)
    main.result(call, "So far.", {"status": "completed", "agentId": child.agent_id, "turnLimit": 2})
    yield
    assert_outcome(case, "max_turns")


@scenario(each=[(400,), (529,)])
def test_an_api_error_is_failed_and_its_synthetic_line_is_no_turn(case, status):
    main, call, child = started(case, finished=True)
    child.reply(model="<synthetic>", isApiErrorMessage=True, apiErrorStatus=status)
    details = TERMINATED if status == 400 else {"status": "completed", "agentId": child.agent_id}
    main.result(call, TERMINATED, details, error=status == 400)
    main.reply(model="<synthetic>")
    yield
    assert_outcome(case, "failed")
    assert case.rows("turns", "model") == ["claude-sonnet-5-6"] * 2


@scenario
def test_a_run_that_recovers_from_an_api_error_is_completed(case):
    main, call, child = started(case)
    child.reply(model="<synthetic>", isApiErrorMessage=True)
    child.reply()
    main.result(call, "Report.", {"status": "completed", "agentId": child.agent_id})
    yield
    assert_outcome(case, "completed")


@scenario(each=[("API Error handling in cart.py is sound.",), ("Findings:\nAgent terminated early in the log.",)])
def test_a_report_that_talks_of_errors_is_completed(case, report):
    main, call, child = started(case)
    child.reply()
    main.result(call, report, {"status": "completed", "agentId": child.agent_id})
    yield
    assert_outcome(case, "completed")


@scenario
def test_a_killed_client_leaves_a_run_unfinished(case):
    started(case)
    yield
    assert_outcome(case, "unfinished")
    assert case.rows("agents", "ended_at") == [None]
    assert case.rows("tool_calls", "is_error duration_ms") == [(None, None)] * 2


@scenario(each=[("completed", "completed"), ("failed", "failed"), ("killed", "stopped")])
def test_a_notification_ends_a_background_run(case, status, outcome):
    main, child = in_background(case)
    main.notify(child.agent_id, status)
    yield
    assert_outcome(case, outcome)


@scenario(each=[("attachment",), ("queue-operation",), ("TaskOutput",), ("unmarked line",)])
def test_the_end_of_a_background_run_may_come_by_one_route_only(case, route):
    main, child = in_background(case)
    text = notice(child, "failed")
    if route == "attachment":
        main.attachment("queued_command", prompt=text, commandMode="task-notification")
    elif route == "queue-operation":
        main.line(route, operation="enqueue", content=text)
    elif route == "TaskOutput":
        main.result(main.tool(route), "Failed", {"task": {"task_id": child.agent_id, "status": "failed"}})
    else:
        main.user(text, promptSource="sdk")
    yield
    assert_outcome(case, "failed")


@scenario
def test_a_background_run_that_ran_out_of_retries_is_failed(case):
    main, child = in_background(case)
    main.user(notice(child, "completed", TERMINATED))
    yield
    assert_outcome(case, "failed")


@scenario
def test_the_meta_file_alone_can_say_stopped(case):
    in_background(case, stoppedByUser=True)
    yield
    assert_outcome(case, "stopped")


@scenario
def test_a_launch_with_no_end_is_unfinished(case):
    in_background(case)
    yield
    assert_outcome(case, "unfinished")


@scenario
def test_a_resumed_run_ends_as_it_last_ended(case):
    main, child = in_background(case)
    for status in ("completed", "failed", "completed"):
        child.user("Again", origin={"kind": "coordinator"})
        child.reply(stop=None)
        main.notify(child.agent_id, status)
    yield
    assert_outcome(case, "completed")
