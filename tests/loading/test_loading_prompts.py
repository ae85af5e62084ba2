"""Which user lines are things that a person typed."""

from loading.scenarios import scenario

IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}


@scenario(
    each=[
        ("  Fix the cart\n", "Fix the cart", None),
        ("カートを直して\u2028お願い", "カートを直して\u2028お願い", None),
        ([IMAGE, {"type": "text", "text": "Like this"}], "Like this", None),
        ([IMAGE], "", None),
        ("<div>Why is this red?</div>", "<div>Why is this red?</div>", None),
        ("<ide_opened_file>a.py</ide_opened_file>\nFix it", "Fix it", None),
        ("Fix it\n<system-reminder>Be brief</system-reminder>", "Fix it", None),
        ("What is a <task-notification>?", "What is a <task-notification>?", None),
        ("/src/cart.py is broken", "/src/cart.py is broken", None),
        ("<command-name>/ship</command-name>\n<command-args>a <b> c</command-args>", "/ship a <b> c", "/ship"),
        ("<command-message>x</command-message>\n<command-name>/shop:出荷</command-name>", "/shop:出荷", "/shop:出荷"),
        ("<bash-input>git status</bash-input>", "!git status", "!git"),
    ]
)
def test_a_prompt(case, content, text, command):
    line = case.session().user(content)
    yield
    assert case.rows("prompts", "prompt_id text command") == [(line["uuid"], text, command)]


@scenario(
    each=[
        ("The body of a command", {"isMeta": True}),
        ("A summary", {"isCompactSummary": True}),
        ("This session is being continued from a previous conversation.", {}),
        ("[Request interrupted by user]", {}),
        ("<local-command-stdout>Done</local-command-stdout>", {}),
        ("<local-command-stderr>Oops</local-command-stderr>", {}),
        ("<bash-stdout>clean</bash-stdout><bash-stderr></bash-stderr>", {}),
        ("<system-reminder>Be brief</system-reminder>", {}),
        ('<teammate-message teammate_id="alice">Done</teammate-message>', {}),
        ("A scheduled task fired", {"origin": {"kind": "cron"}}),
        ("Continue", {"promptSource": "system"}),
        ([{"type": "tool_result", "tool_use_id": "toolu_orphan", "content": "ok"}], {}),
    ]
)
def test_no_prompt(case, content, marks):
    case.session().user(content, **marks)
    yield
    assert case.rows("prompts", "text") == []


@scenario
def test_a_prompt_typed_while_the_model_works_counts_once_and_starts_a_request(case):
    main = case.session()
    first = main.user("Fix the cart")
    main.result(main.tool("Read"))
    main.line("queue-operation", operation="enqueue", content="And the tests")
    second = main.attachment("queued_command", prompt="And the tests", commandMode="prompt")
    main.reply()
    yield
    assert case.rows("prompts", "text") == ["Fix the cart", "And the tests"]
    assert case.rows("turns", "prompt_id") == [first["uuid"], second["uuid"]]


@scenario
def test_scripted_prompts_are_marked(case):
    main = case.session()
    main.user("Typed", origin={"kind": "human"}, promptSource="typed")
    main.user("Printed", promptSource="sdk", entrypoint="sdk-cli")
    main.user("Printed by an older client", entrypoint="sdk-py")
    main.user("Typed into an older client")
    yield
    assert case.rows("prompts", "is_scripted") == [False, True, True, False]


@scenario
def test_commands_that_the_model_never_sees_are_local(case):
    main = case.session()
    main.user("<command-name>/model</command-name>")
    main.user("<local-command-stdout>Set model</local-command-stdout>")
    main.line("system", subtype="local_command", content="<command-name>/agents</command-name>")
    main.user("<bash-input>ls</bash-input>")
    main.command("ship", "Ship it.")
    main.reply()
    yield
    assert case.rows("prompts", "command is_local") == [
        ("/model", True),
        ("/agents", True),
        ("!ls", True),
        ("/ship", False),
    ]


@scenario
def test_a_local_commands_output_does_not_make_the_waiting_command_local(case):
    main = case.session()
    ship = main.user("<command-name>/ship</command-name>")
    main.line("system", subtype="local_command", content="<command-name>/status</command-name>")
    main.line("system", subtype="local_command", content="<local-command-stdout>Fine</local-command-stdout>")
    main.reply()
    yield
    assert case.rows("prompts", "command is_local") == [("/ship", False), ("/status", True)]
    assert case.rows("turns", "prompt_id") == [ship["uuid"]]


@scenario(each=[(2000, False), (2001, True)])
def test_long_text_is_cut_by_characters(case, length, is_cut):
    case.session().user("語" * length)
    yield
    assert case.rows("prompts", "text is_text_cut") == [("語" * 2000, is_cut)]
