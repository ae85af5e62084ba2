"""Where the telling text stands decides the trigger, and what was on offer decides the offers."""

from loading.scenarios import scenario

REVIEWER = "code-reviewer"
ORDER = "Always use the code-reviewer agent after a change."
LISTED = {REVIEWER: "Reviews code.", "test-runner": "Runs tests."}
CAVEAT = "<local-command-caveat>Caveat: made by a local command.</local-command-caveat>"


def read(path, text=ORDER):
    return lambda main: main.result(main.tool("Read", {"file_path": path}), text)


def load_skill(main):
    call = main.tool("Skill", {"skill": "ship"})
    main.result(call, "Launching skill: ship")
    body = f"Base directory for this skill: /home/dev/.claude/skills/ship\n\n{ORDER}"
    main.user([{"type": "text", "text": body}], isMeta=True, sourceToolUseID=call)


def claude_md(main, text=ORDER):
    main.attachment("instructions", files=[{"path": "/home/dev/shop/CLAUDE.md", "content": text}])


def hook(event):
    return lambda main: main.attachment("hook_additional_context", hookEvent=event, content=[ORDER])


def local_command(main, name, output):
    main.user(CAVEAT, isMeta=True)
    main.user(f"<command-name>/{name}</command-name>\n<command-args></command-args>")
    main.user(f"<local-command-stdout>{output}</local-command-stdout>")


def says_it_itself(main):
    main.reply({"type": "text", "text": "I will use the code-reviewer agent."}, stop=None)


@scenario(
    each=[
        ("the skill ship", load_skill),
        ("CLAUDE.md", claude_md),
        ("the UserPromptSubmit hook", hook("UserPromptSubmit")),
        ("the SessionStart hook", hook("SessionStart")),
        ("a hook", lambda main: main.user(f"Stop hook feedback:\n{ORDER}", isMeta=True)),
        ("AGENTS.md", read("/home/dev/shop/AGENTS.md")),
        ("ship/SKILL.md", read(r"C:\Users\dev\.claude\skills\ship\SKILL.md")),
        ("review.md", read("/home/dev/shop/.claude/commands/review.md")),
    ]
)
def test_text_loaded_during_the_request_instructs(case, source, add):
    main = case.session()
    main.user("Fix the cart")
    add(main)
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger told_in") == [("instructed", source)]
    assert source in case.rows("delegations", "trigger_evidence")[0]


@scenario
def test_a_hook_that_blocks_a_tool_and_names_an_agent_instructs(case):
    main = case.session()
    main.user("Commit it")
    main.result(main.tool("Bash"), f"PreToolUse:Bash hook error: [./guard.sh]: {ORDER}", error=True)
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["instructed"]


@scenario(
    each=[
        ("a listing", lambda main: main.listing({REVIEWER: "Use the code-reviewer agent proactively."})),
        ("/context", lambda main: local_command(main, "context", "Custom agents\n└ code-reviewer: 40 tokens")),
        ("/context as Markdown", lambda main: main.user("## Context Usage\n| code-reviewer |", isMeta=True)),
        ("a log", lambda main: main.result(main.tool("Bash"), "starting the code-reviewer agent")),
        ("source code", read("/home/dev/shop/agents.py")),
        ("its own definition", read("/home/dev/shop/.claude/agents/code-reviewer.md")),
        ("a summary", lambda main: main.user(f"Summary: {ORDER}", isCompactSummary=True)),
        ("the model's own words", says_it_itself),
        ("an editor's selection", lambda main: main.user(f"<ide_selection>{ORDER}</ide_selection>\nFix it")),
        ("a reminder", lambda main: main.user(f"<system-reminder>{ORDER}</system-reminder>", isMeta=True)),
        ("a shell command", lambda main: main.user("<bash-input>grep -r code-reviewer .</bash-input>")),
    ]
)
def test_a_name_that_only_appears_tells_nothing(case, _, add):
    main = case.session()
    main.user("Fix the cart")
    add(main)
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger told_in") == [("auto", None)]


@scenario
def test_an_instruction_after_the_call_does_not_count(case):
    main = case.session()
    main.user("Fix the cart")
    main.delegate(REVIEWER)
    load_skill(main)
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["auto", "instructed"]


@scenario
def test_the_first_rule_that_applies_wins(case):
    main = case.session()
    claude_md(main)
    for text in ("@agent-code-reviewer, and use subagents", "Ask code-reviewer", "Use subagents"):
        main.user(text)
        main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["mention", "named", "instructed"]


@scenario
def test_a_commands_arguments_are_the_persons_words(case):
    main = case.session()
    main.command("ship", "Ship it: with code-reviewer", "with code-reviewer")
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["named"]


@scenario
def test_a_wrappers_preamble_is_not_the_persons_words(case):
    main = case.session()
    main.user(f"<system_instruction>{ORDER}</system_instruction>\n\nFix the cart")
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["instructed"]
    assert case.rows("prompts", "text") == ["Fix the cart"]


@scenario
def test_yes_after_a_named_request_is_primed_but_the_models_own_use_primes_nothing(case):
    main = case.session()
    main.user("Use code-reviewer when you are done")
    main.delegate("test-runner")
    main.user("yes")
    main.delegate(REVIEWER)
    main.delegate("test-runner")
    yield
    assert case.rows("delegations", "trigger") == ["auto", "primed", "auto"]


@scenario
def test_asking_for_delegation_holds_for_one_request(case):
    main = case.session()
    for text in ("Use subagents for this", "Now fix the cart"):
        main.user(text)
        main.delegate("Explore")
    yield
    assert case.rows("delegations", "trigger") == ["requested", "auto"]


@scenario
def test_a_local_command_starts_no_request(case):
    main = case.session()
    main.listing(LISTED)
    prompt = main.user("Ask code-reviewer")
    main.result(main.tool("Read"))
    local_command(main, "model", "Set model to Opus")
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger prompt_id") == [("named", prompt["uuid"])]
    assert set(case.rows("offers", "prompt_id")) == {prompt["uuid"]}


@scenario(
    each=[
        ("permission mode", lambda main: main.user("Add coupons", permissionMode="plan")),
        ("attachment", lambda main: (main.user("Add coupons"), main.attachment("plan_mode"))),
        ("tool", lambda main: (main.user("Add coupons"), main.result(main.tool("EnterPlanMode")))),
    ]
)
def test_plan_mode_instructs_explore_and_plan_only(case, _, enter):
    main = case.session()
    enter(main)
    for agent_type in ("Explore", "Plan", REVIEWER):
        main.delegate(agent_type)
    yield
    assert case.rows("delegations", "trigger told_in") == [("instructed", "plan mode")] * 2 + [("auto", None)]


@scenario
def test_plan_mode_that_the_person_refused_instructs_nothing(case):
    main = case.session()
    main.user("Add coupons")
    main.result(main.tool("EnterPlanMode"), "The user doesn't want to proceed with this tool use.", error=True)
    main.delegate("Explore")
    main.user("Go on")
    yield
    assert case.rows("delegations", "trigger") == ["auto"]
    assert case.rows("prompts", "is_plan_mode") == [False, False]


@scenario
def test_plan_mode_lasts_until_the_plan_is_accepted(case):
    main = case.session()
    main.user("Add coupons")
    main.result(main.tool("EnterPlanMode"))
    main.result(main.tool("ExitPlanMode"), "Rejected", error=True)
    main.user("Think again")
    main.result(main.tool("ExitPlanMode"))
    main.user("Now the tests")
    main.delegate("Explore")
    yield
    assert case.rows("prompts", "is_plan_mode") == [False, True, False]
    assert case.rows("delegations", "trigger") == ["primed"]


@scenario
def test_a_subagents_request_is_its_task(case):
    main = case.session()
    main.user("Ask code-reviewer")
    lead = main.delegate("general-purpose", "Have test-runner run the suite.")
    lead.delegate("test-runner")
    lead.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger told_in") == [
        ("auto", None),
        ("instructed", "the task from its parent"),
        ("auto", None),
    ]


@scenario
def test_a_name_past_the_cut_still_counts(case):
    main = case.session()
    main.user("The cart is slow. " * 400 + "Ask code-reviewer.")
    main.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["named"]
    # A quote from the start of the prompt would not show the name.
    assert "cart is slow" not in case.rows("delegations", "trigger_evidence")[0]


@scenario(each=[("Ask code-reviewer", "code-reviewer"), ("Ask the Code Reviewer agent", "Code Reviewer")])
def test_the_evidence_quotes_the_naming_words(case, words, name):
    main = case.session()
    main.user("The cart is slow. " * 10 + words)
    main.delegate(REVIEWER)
    yield
    assert name in case.rows("delegations", "trigger_evidence")[0].partition("“")[2]


@scenario
def test_a_refused_call_has_a_trigger_and_a_description(case):
    main = case.session()
    main.user("Ask code-reviewer")
    main.listing(LISTED)
    main.result(main.call("Code Reviewer"), "Concurrent subagent limit reached", error=True)
    yield
    [offered, _] = case.rows("offers", "description_id")
    assert case.rows("delegations", "outcome trigger description_id") == [("refused", "named", offered)]


@scenario
def test_a_copied_history_primes_the_fork(case):
    main = case.session()
    main.user("Ask code-reviewer")
    main.listing(LISTED)
    main.reply()
    fork = case.copy(main, keeps_id=True)
    fork.user("Again")
    fork.delegate(REVIEWER)
    yield
    assert case.rows("delegations", "trigger") == ["primed"]
    assert case.rows("offers", "told_by") == ["named", None, "primed", None]


@scenario
def test_offers_say_who_was_told_and_who_was_chosen(case):
    main = case.session()
    main.user("Fix the cart")
    main.listing(LISTED)
    for _ in range(3):
        main.delegate("test-runner")
    main.user("Ask code-reviewer")
    main.reply()
    main.user("Go on")
    main.delegate(REVIEWER)
    yield
    assert case.rows("offers", "agent_type told_by is_called is_chosen is_inferred") == [
        (REVIEWER, None, False, False, False),
        ("test-runner", None, True, True, False),
        (REVIEWER, "named", False, False, False),
        ("test-runner", None, False, False, False),
        (REVIEWER, "primed", True, False, False),
        ("test-runner", None, False, False, False),
    ]


@scenario
def test_claude_md_tells_at_every_prompt(case):
    main = case.session()
    main.user("Fix the cart")
    main.listing({REVIEWER: "Reviews code."})
    claude_md(main)
    main.reply()
    main.user("Go on")
    yield
    assert case.rows("offers", "told_by told_in") == [("instructed", "CLAUDE.md")] * 2


@scenario
def test_a_subagents_call_is_no_choice_of_the_main_thread(case):
    main = case.session()
    main.user("Fix the cart")
    main.listing({REVIEWER: "Reviews code."})
    main.delegate("general-purpose").delegate(REVIEWER)
    yield
    assert case.rows("offers", "is_called is_chosen") == [(False, False)]


def offered(case):
    texts = dict(case.usage.sql("select description_id, description from descriptions").iter_rows())
    prompts = dict(case.rows("prompts", "prompt_id text"))
    return [(prompts[prompt], texts[text]) for prompt, text in case.rows("offers", "prompt_id description_id")]


@scenario
def test_listings_add_remove_and_reset(case):
    main = case.session()
    main.user("one")
    main.listing({"alpha": "A."})
    main.reply()
    main.user("two")
    main.listing({"beta": "B."}, initial=False)
    main.reply()
    main.user("three")
    main.listing({}, initial=False, removed=["alpha"])
    main.result(main.tool("Read"))
    main.listing({"alpha": "A, rewritten."})
    main.delegate("alpha")
    main.user("four")
    yield
    assert offered(case) == [
        ("one", "A."),
        ("two", "A."),
        ("two", "B."),
        ("three", "B."),
        ("four", "A, rewritten."),
    ]
    assert case.rows("delegations", "description_id") == case.rows("offers", "description_id")[-1:]


@scenario
def test_a_description_keeps_its_own_tools_suffix_and_newlines(case):
    text = "Prices things (Tools: a calculator)\n- and: more\n"
    main = case.session()
    main.user("one")
    main.listing({"shop-tools:tax:vat": text, "My Agent": "長" * 6000})
    yield
    assert offered(case) == [("one", "長" * 6000), ("one", text)]


@scenario
def test_no_listing_means_unknown_and_not_unchosen(case):
    main = case.session(version="2.1.59")
    main.user("Fix the cart")
    main.delegate(REVIEWER)
    yield
    assert case.rows("offers", "agent_type") == []
    assert case.rows("delegations", "description_id") == [None]
