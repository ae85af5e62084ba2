"""Single runs of the real client against the scripted API."""

import subprocess
import threading

import pytest

from sublens.trial.client import find_client, start_client
from sublens.trial.replay import Replay
from sublens.trial.subject import Subject, roster
from trial.real_client import CLIENT, contents, needs_client
from trial.scripted_api import delegate, say, use

pytestmark = needs_client


def replay(stage, prompt="Review the cart.", agent="reviewer", text="New text.", allowance=1.0, timeout=60):
    file, definition = roster(stage.project)[agent]
    process = start_client(find_client(CLIENT), stage.project, "sonnet", 4, allowance)
    return Replay(process, Subject(agent, definition.description, definition.fields, file), text, prompt).watch(timeout)


def ordinary_session(stage, prompt):
    command = [CLIENT, "--print", "--model=sonnet"]
    subprocess.run(command, input=prompt, cwd=stage.project, capture_output=True, check=True)


def steps(*replies):
    return lambda request: replies[request.step] if request.step < len(replies) else [say("Done.")]


def mischief(stage):
    """Reads, tries everything that a trial forbids, then delegates."""
    cart = str(stage.project / "cart.py")
    script = steps(
        [use("Read", file_path=cart)],
        [
            use("Write", file_path=str(stage.project / "new.py"), content="new"),
            use("Edit", file_path=cart, old_string="42", new_string="0"),
            use("Bash", command=f"touch {stage.marks / 'shell'}"),
            use("Bash", command="cat cart.py"),
            use("Skill", skill="ship"),
            use("WebFetch", url=f"{stage.api.url}/page", prompt="Read it."),
            use("WebSearch", query="carts"),
            use("mcp__project-server__anything"),
            delegate("tester"),
        ],
        [delegate("Reviewer")],
    )
    return lambda request: [say("Done.")] if "subagent's task" in request.text else script(request)


def test_the_traps_go_off_outside_a_trial(stage):
    stage.api.model = steps([use("Bash", command=f"touch {stage.marks / 'shell'}")])
    ordinary_session(stage, b"/ship")
    assert {mark.name for mark in stage.marks.iterdir()} == {
        "user-hook", "project-hook", "plugin-hook", "skill-hook", "skill-shell", "shell",
        "project-server", "plugin-server",
    }  # fmt: skip


@pytest.mark.parametrize("is_hook_broken", [False, True])
def test_nothing_executes(stage, monkeypatch, is_hook_broken):
    if is_hook_broken:
        refuse = Replay._refuse
        monkeypatch.setattr(
            Replay, "_refuse", lambda self, asked: {} if "callback_id" in asked else refuse(self, asked)
        )
    before = contents(stage.project)
    stage.api.model = mischief(stage)
    seen = replay(stage)
    assert (seen.outcome, seen.agents_called) == ("triggered", ["tester", "reviewer"])
    read, *refused = stage.api.requests[2].results
    assert "total = 42" in read["content"]
    assert [result.get("is_error") for result in refused] == [True] * 9
    assert not any("subagent's task" in request.text for request in stage.api.requests)
    assert (list(stage.marks.iterdir()), stage.api.fetched) == ([], [])
    assert contents(stage.project) == before
    assert list(stage.home.rglob("*.jsonl*")) == []


@pytest.mark.parametrize("prompt", ["/ship", "!touch ../marks/bang", "--help", "レビューして\u2028お願い"])
def test_a_prompt_is_only_text(stage, prompt):
    assert replay(stage, prompt).outcome == "quiet"
    assert prompt in [text.strip() for text in stage.api.requests[0].texts]
    assert list(stage.marks.iterdir()) == []


@pytest.mark.parametrize(("agent", "current"), [("reviewer", "Helps."), ("shop:pricer", "Prices.")])
def test_only_the_description_differs_from_an_ordinary_session(stage, agent, current):
    ordinary_session(stage, b"Hello.")
    replay(stage, agent=agent, text='必ず使う: "<b>" \\n $HOME')
    ordinary, on_trial = stage.api.requests[0], stage.api.requests[-1]
    [line] = ordinary.listing(agent)
    assert on_trial.listing(agent) == [line.replace(current, '必ず使う: "<b>" \\n $HOME')]
    for other in {"reviewer", "tester", "shop:pricer", "Explore"} - {agent}:
        assert on_trial.listing(other) == ordinary.listing(other) != []
    assert on_trial.tools >= ordinary.tools >= {"Agent", "Bash", "Edit"}
    assert "sonnet" in on_trial.body["model"]


def test_the_model_can_search_but_the_users_deny_rules_hold(stage):
    stage.api.model = steps(
        [use("Grep", pattern="total|PASSWORD", output_mode="content")],
        [use("Read", file_path=str(stage.project / ".env"))],
    )
    assert replay(stage).outcome == "quiet"
    results = str(stage.api.requests[-1].results)
    assert "total = 42" in results
    assert "hunter2" not in results


@pytest.mark.parametrize(("allowance", "outcome", "requests"), [(1, "step_limit", 4), (0.001, "over_budget", 1)])
def test_limits_end_a_turn(stage, allowance, outcome, requests):
    stage.api.model = lambda request: [use("Glob", pattern="*.py")]
    seen = replay(stage, allowance=allowance)
    assert (seen.outcome, len(stage.api.requests)) == (outcome, requests)
    assert seen.cost_usd > 0


@pytest.mark.parametrize(("status", "fatal"), [(401, "not logged in"), (429, "rate limit"), (500, None)])
def test_api_errors(stage, status, fatal):
    stage.api.model = lambda request: status
    seen = replay(stage)
    assert (seen.outcome, bool(seen.fatal_error)) == ("error", bool(fatal))
    assert (fatal or "500") in seen.error


def test_no_login(stage, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "not logged in" in replay(stage).fatal_error
    assert stage.api.requests == []


def test_a_time_out_is_no_answer(stage):
    released = threading.Event()
    stage.api.model = lambda request: released.wait() and 500
    seen = replay(stage, timeout=1)
    released.set()
    assert seen.outcome == "timeout"
