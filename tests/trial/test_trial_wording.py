import pytest

from sublens.trial.wording import stands_alone, without_naming


@pytest.mark.parametrize(
    ("prompt", "rest"),
    [
        ("Use the code-reviewer agent to check cart.py for bugs.", "check cart.py for bugs."),
        ("Please have code reviewer look over the diff.", "Please look over the diff."),
        ("@agent-shop:code-reviewer check the diff", "check the diff"),
        ('@"shop:code-reviewer (agent)" check the diff', "check the diff"),
        ("Check the diff. Use `code-reviewer` for this.", "Check the diff."),
        ("Check the diff. Have code-reviewer do it.", "Check the diff."),
        ("Check the diff with the code-reviewer subagent.", "Check the diff."),
        ("code-reviewerエージェントで差分を確認して。", "差分を確認して。"),
        ("差分をcode-reviewerを使って確認して。", "差分を確認して。"),
        ("差分を確認して。code-reviewerでお願いします。", "差分を確認して。"),
        ("What did code-reviewer say?", None),
        ("Use code-reviewer-ja to check the diff.", None),
        ("Use code-reviewer to check it, then the other agent.", None),
    ],
)
def test_naming_is_taken_out_or_the_prompt_is_left_out(prompt, rest):
    assert without_naming(prompt, "shop:code-reviewer") == rest


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "Yes, go ahead with the plan.",
        "Please fix that too, and be quick.",
        "Run the failing tests again.",
        "Undo what you just did to the cart.",
        "What is wrong in [Image #1] here?",
        "それをレビューしてください。",
        "さっきの変更を元に戻して。",
    ],
)
def test_a_follow_up_needs_its_conversation(prompt):
    assert not stands_alone(prompt, is_first=False)


@pytest.mark.parametrize("prompt", ["Review cart.py before I merge it.", "在庫引当のテストを実行して。"])
def test_a_whole_request_stands_alone(prompt):
    assert stands_alone(prompt, is_first=False)


def test_a_first_prompt_had_no_conversation():
    assert stands_alone("The build is failing again on main.", is_first=True)
