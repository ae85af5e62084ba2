"""Bad input to commands, settings and dates, and the barest environment."""

import json
import sys
from datetime import UTC, datetime

import pytest

import sublens
from archive.archive_tools import SUBLENS, assert_refused, column, run, small_session, tables
from builders import Transcript

COUNT = "select count(*) as n from prompts"


@pytest.mark.parametrize(("path", "cause"), [("missing", "does not exist"), ("data", "holds no transcripts")])
def test_a_path_with_nothing_to_load(tmp_path, db, cli, path, cause):
    assert_refused(cli("load", tmp_path / path, "--db", db), tmp_path / path, cause)
    assert not db.exists()


def test_a_file_that_is_no_transcript(tmp_path, db, cli):
    (tmp_path / "notes.txt").write_text("Buy milk\n", encoding="utf-8")
    assert_refused(cli("load", tmp_path / "notes.txt", "--db", db), "notes.txt")


@pytest.mark.parametrize("path", ["x" * 300, "~nobody-has-this-name/x"])
def test_a_path_that_the_system_rejects(claude, db, cli, path, monkeypatch):
    monkeypatch.chdir(db.parent)
    small_session(claude)
    assert_refused(cli("load", path, "--db", db), path[:20])
    assert_refused(cli("sql", "select 1", "--db", path), path[:20])


def test_a_database_that_cannot_be_there(claude, db, cli):
    main = small_session(claude)
    assert_refused(cli("load", "--db", db.parent), "is a folder")
    assert_refused(cli("load", "--db", main.path / "archive.duckdb"), "Cannot write")
    assert_refused(cli("sql", "select 1", "--db", db), "sublens load")


def test_bad_sql_gets_one_line_and_changes_nothing(claude, db, cli):
    small_session(claude)
    before = tables(sublens.load(db=db).db)
    for query, words in {
        "selct 1": ["syntax error"],
        "from turn": ["turn", "turns"],
        "select cost from turns": ["cost_usd"],
        "select 'x'::integer": ["convert"],
        "select $missing": ["missing"],
        "drop view turns": ["read-only"],
        "delete from _facts.turns": ["read-only"],
    }.items():
        assert_refused(cli("sql", query, "--db", db), *words)
    assert tables(db) == before


@pytest.mark.parametrize(
    "day", ["2026-11-09", " 2026/11/9 ", "2026.11.09", "20261109", "2026年11月9日", "２０２６－１１－０９"]
)
def test_spellings_of_a_day(sample, day):
    assert str(sample.where(since=day).since) == "2026-11-09"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", "01/02/2026"], "year first"),
        (["--since", ""], "year first"),
        (["--until", "2026-02-30"], "2026-02-30"),
        (["--since", "2026-12-02", "--until", "2026-12-01"], "before it starts"),
        (["--timezone", "Asia/Tokio"], "Asia/Tokyo"),
        (["--timezone", "../etc"], "Unknown time zone"),
        (["--week-start", "someday"], "someday"),
        (["--project", "shpo"], "shop"),
    ],
)
def test_a_bad_filter(sample_db, cli, options, cause):
    assert_refused(cli("sql", COUNT, "--db", sample_db, *options), cause)


def test_since_and_until_are_whole_days_in_the_zone_even_when_the_clocks_change(claude, db):
    main = Transcript(claude)
    for at in ("2026-11-01T03:59:59Z", "2026-11-01T04:00:00Z", "2026-11-02T04:59:59Z", "2026-11-02T05:00:00Z"):
        main.user(at, timestamp=at)
    main.save()
    day = sublens.load(db=db).where(since="2026-11-01", until="2026-11-01", timezone="America/New_York")
    assert column(day, "select text from prompts order by 1") == ["2026-11-01T04:00:00Z", "2026-11-02T04:59:59Z"]
    assert str(day.where(since=datetime(2026, 11, 1, 2, tzinfo=UTC)).since) == "2026-10-31"


def test_settings_as_notepad_saves_them_apply_without_new_transcripts(claude, db, configure):
    small_session(claude)
    small_session(claude, cwd="/home/dev/shop-v2")
    sublens.load(db=db)
    configure('\ufeffmember = "花子"\r\ntimezone = "asia/tokyo"\r\n\r\n[projects]\r\nshop = "店"\r\nshop-v2 = "店"\r\n')
    configure('\ufeff[[price]]\r\nmodel = "claude-sonnet-5-6"\r\ninput = 1000\r\n', "prices.toml")
    found = sublens.load(db=db).sql("select distinct member, project, hour(started_at), cost_usd from turns")
    assert found.rows() == [("花子", "店", 19, pytest.approx(0.1001))]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("settings.toml", "store_prompt_txt = false", "store_prompt_text"),
        ("settings.toml", "store_prompt_text = False", "line 1"),
        ("settings.toml", "member = 5", "member"),
        ("settings.toml", 'member = "花子"'.encode("shift_jis"), "UTF-8"),
        ("settings.toml", 'timezone = "Tokio"', "Tokio"),
        ("settings.toml", "[projects]\nshop = 'a'\nstore_prompt_text = false", "projects"),
        ("prices.toml", "discount = 20", "discount"),
        ("prices.toml", "[[price]]\nmodel = 'claude-sonnet-5-6'\ninput = -1", "input"),
        ("prices.toml", "[[price]]\nmodel = 'claude-sonnet-5-6'\ninput = nan", "input"),
        ("prices.toml", "[[price]]\nmodel = 'new-model'\ninput = 1", "output"),
        ("prices.toml", "[[price]]\nmodel = 'claude-sonnet-5-6'\nsince = '01/02/2026'", "since"),
    ],
)
def test_a_bad_settings_file_is_named_with_the_cause(claude, db, cli, configure, name, content, cause):
    small_session(claude)
    configure(content, name)
    assert_refused(cli("cost", "--db", db), name, cause)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows needs more than HOME")
@pytest.mark.parametrize("locale", [{}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}])
def test_only_home_is_set_and_there_is_no_git(claude, tmp_path, locale):
    project = tmp_path / "在庫"
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "config").touch()
    (project / ".claude" / "agents").mkdir(parents=True)
    (project / ".claude" / "agents" / "a.md").write_text("---\nname: a\ndescription: 訳す\n---\n", encoding="utf-8")
    small_session(claude, "直して", cwd=str(project))
    # With no PATH at all, Python would look for git in the system's folders.
    environment = {"HOME": str(claude.parent), "PATH": str(tmp_path / "nothing")} | locale
    load = run(*SUBLENS, "load", env=environment)
    assert (load.returncode, load.stderr) == (0, "")
    found = run(*SUBLENS, "sql", "select text, project from prompts", "--format", "json", env=environment)
    assert json.loads(found.stdout) == [{"text": "直して", "project": "在庫"}]
