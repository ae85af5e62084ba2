"""Secrets and other text that must not reach the database."""

import pytest

import sublens
from archive.archive_tools import column, small_session, stored_bytes, stored_text
from builders import Transcript
from loading.scenarios import scenario

# Put together here so that no scanner takes this file for a leak.
BODY = "Zq7" * 14
KEY = f"sk-ant-api03-{BODY}"
PREFIXES = ["sk-proj-", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "sk_live_", "npm_", "hf_", "gsk_", "xai-"]


@scenario(
    each=[
        *((f"Try {prefix}{{}} now",) for prefix in PREFIXES),
        ("キーはsk-ant-api03-{}です",),
        ("鍵ghp_{}を使って",),
        ('The log has "first line\\nsk-ant-api03-{}"',),
        ("curl -H 'Authorization: Bearer {}' now",),
        ("curl -H 'x-api-key: {}' now",),
        ("curl -u admin:{} https://shop.test",),
        ("deploy --token {} now",),
        ("deploy --password={} now",),
        ("export AWS_SECRET_ACCESS_KEY={} now",),
        ("DB_PASS={} now",),
        ('{{"client_secret": "{}"}}',),
        ('{{\\"password\\": \\"{}\\"}}',),
        ("my password is {} okay",),
        ("postgres://dev:{}@db.test/shop",),
        ("git clone https://{}@git.test/shop",),
        ("https://discord.com/api/webhooks/1234567890/{} now",),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{} now",),
        ("-----BEGIN RSA PRIVATE " + "KEY-----\n{}\n-----END RSA PRIVATE KEY-----\nWhy?",),
        ("パスワードは{}です",),
        ("パスワード：\u3000{}",),
        ("パスワードは「{}」です",),
    ]
)
def test_a_secret_is_masked_and_the_rest_is_kept(case, template):
    case.session().user(template.format(BODY))
    yield
    [text] = case.rows("prompts", "text")
    assert "Zq7" not in text
    assert "[secret]" in text
    assert text[-1] == template.format("]")[-1]


@scenario(each=[("DB_PASSWORD=swordfish", "swordfish"), ("AKIA" + "QRSTUVWXYZ234567", "QRSTUV")])
def test_a_short_secret_is_masked(case, text, secret):
    case.session().user(text)
    yield
    assert secret not in case.rows("prompts", "text")[0]


@scenario(
    each=[
        ("Fix the task-management-dashboard-component layout",),
        ("Why is the token count so high? Password reset is broken too",),
        ("See https://shop.test:8443/cart?user=a@b.test and commit 0123456789abcdef0123456789abcdef01234567",),
        ("トークンは何に使われていますか",),
        ("Set max_tokens: 100000",),
    ]
)
def test_ordinary_text_is_left_alone(case, text):
    case.session().user(text)
    yield
    assert case.rows("prompts", "text") == [text]


@scenario(each=[(1950,), (1980,), (1995,)])
def test_a_secret_across_the_cut_is_masked(case, start):
    case.session().user("あ" * start + KEY + "です")
    yield
    assert case.rows("prompts", "text")[0].startswith("あ" * start + "[secr")


def talkative_session(claude, words):
    """Puts the words everywhere a person, the model or a tool can write."""
    main = Transcript(claude)
    main.user(f"Ask code-reviewer about {words}")
    main.listing({"code-reviewer": "Reviews code."})
    main.reply({"type": "thinking", "thinking": "unstored"}, {"type": "text", "text": "unstored"}, stop=None)
    main.result(main.tool("Bash", {"command": "unstored"}), "unstored", {"stdout": "unstored"})
    call = main.call("code-reviewer", f"unstored {words}", description=words)
    main.subagent(f"unstored {words}", meta={"toolUseId": call, "description": words}).reply()
    main.result(call, "unstored")
    main.user(f"<bash-input>echo {words}</bash-input>")
    main.command("ship", f"unstored: use the test-runner agent. {words}", words)
    main.result(main.call("test-runner"), f"Blocked by a hook: {words}", error=True)
    main.tool("Write", {"content": "unstored"})
    main.save()
    with main.path.open("a", encoding="utf-8") as file:
        file.write(f'{{"type": "user", "timestamp": "{words}", "isMeta": "{words}"}}\n{{"broken": {words}\n')


def test_no_table_has_a_secret_or_tool_output(claude, db, in_small_pieces):
    talkative_session(claude, f"the zebra {KEY}")
    sublens.load(db=db)
    stored = stored_text(db)
    assert "the zebra [secret]" in stored
    assert "Zq7" not in stored
    assert "unstored" not in stored
    assert b"Zq7Zq7" not in stored_bytes(db)


def test_with_text_switched_off_none_is_stored_and_triggers_work(claude, db, configure, in_small_pieces):
    configure("store_prompt_text = false")
    talkative_session(claude, "the zebra")
    usage = sublens.load(db=db)
    assert column(usage, "select text from prompts") == [None] * 3
    assert column(usage, "select trigger from delegations order by called_at") == ["named", "instructed"]
    assert "zebra" not in stored_text(db)
    assert b"zebra" not in stored_bytes(db)


@pytest.mark.parametrize("is_on", [True, False])
def test_switching_text_on_rereads_it_and_switching_it_off_deletes_none(claude, db, configure, capsys, is_on):
    small_session(claude, "The zebra")
    for setting in (not is_on, is_on):
        configure(f"store_prompt_text = {str(setting).lower()}")
        usage = sublens.load(db=db)
    assert column(usage, "select text from prompts") == ["The zebra"]
    assert ("kept until `sublens forget`" in capsys.readouterr().err) != is_on
