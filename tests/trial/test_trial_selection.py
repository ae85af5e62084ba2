import pytest

import sublens
from builders import Transcript
from sublens.errors import SublensError
from sublens.trial.api import trial, trial_prompts
from trial.real_client import write

AGENTS = {"reviewer": "Reviews a diff for bugs before a merge.", "tester": "Runs the tests."}


def session(claude, folder, *requests, **reply):
    """Each request is a prompt and the agent that took it, if any."""
    transcript = Transcript(claude, cwd=str(folder))
    for number, (prompt, agent) in enumerate(requests):
        transcript.user(prompt)
        if number == 0:
            transcript.listing(AGENTS)
        if agent:
            transcript.delegate(agent)
        transcript.reply(**reply)
    transcript.save()


def project(folder, description=AGENTS["reviewer"]):
    write(folder / ".claude/agents/reviewer.md", f"---\nname: reviewer\ndescription: {description}\n---\n")
    (folder / ".git").mkdir()
    return folder


def test_what_is_chosen_and_what_is_left_out(claude, tmp_path):
    shop, other = project(tmp_path / "shop"), project(tmp_path / "other", "Reviews contracts.")
    session(
        claude,
        shop,
        ("Review the diff in cart.py for bugs before the merge.", "reviewer"),
        ("Yes, review the diff for bugs before the merge.", "reviewer"),
        ("Review the diff for bugs before the merge. " + "log " * 600, "reviewer"),
        ("Review the diff in tax.py for bugs before the merge.", None),
        ("Run the tests of cart.py and list the failures.", "tester"),
        ("Use the reviewer agent to check the login diff for bugs.", "reviewer"),
    )
    session(claude, other, ("Review the diff in the lease for bugs before the merge.", "reviewer"))
    prompts = trial_prompts(sublens.load(), "reviewer", folder=shop)
    assert prompts.select("source", "should_trigger", "prompt").rows() == [
        ("chosen", True, "Review the diff in cart.py for bugs before the merge."),
        ("named", True, "check the login diff for bugs."),
        ("missed", True, "Review the diff in tax.py for bugs before the merge."),
        ("neighbour", False, "Run the tests of cart.py and list the failures."),
    ]
    assert set(prompts["folder"]) == {str(shop)}


def test_the_model_and_the_estimate_come_from_past_sessions(claude, tmp_path):
    shop = project(tmp_path / "shop")
    for name in "ab":
        session(claude, shop, (f"Explain how {name}.py works.", None), ("Later work.", None))
    session(claude, shop, ("Explain how c.py works.", None), model="claude-opus-5-6")
    plan = trial(sublens.load(), "reviewer", "New.", prompts={"Review it.": True}, dry_run=True)
    assert (plan.design.model, plan.design.folder) == ("claude-sonnet-5-6", shop)
    assert "Estimated cost: $0.0006, from the opening steps of 2 past sessions" in plan.answer


def test_without_history_the_user_is_told_to_supply_prompts(tmp_path):
    with pytest.raises(SublensError, match="--prompts"):
        trial(sublens.load(), "reviewer", "New.", folder=project(tmp_path / "shop"), dry_run=True)


def test_a_dry_run_on_the_sample(sample, tmp_path):
    prompts = trial_prompts(sample, "perf-helper", save=tmp_path / "set.yaml")
    assert (prompts.height, prompts["should_trigger"].sum()) == (60, 40)
    assert not prompts["prompt"].str.contains("perf-helper").any()
    for given in (None, tmp_path / "set.yaml", prompts):
        plan = trial(sample, "perf-helper", "Profiles slow code.", prompts=given, dry_run=True)
        assert plan.prompts.equals(prompts)
    assert "120 runs to do" in plan._repr_html_()
    with pytest.raises(SublensError, match="No file defines"):
        plan.run(lambda: True)


def test_a_built_in_agent_has_no_description_to_edit(sample):
    with pytest.raises(SublensError, match="comes with Claude Code"):
        trial(sample, "Explore", "New.", dry_run=True)
