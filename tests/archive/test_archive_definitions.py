"""Offers inferred from agent files, for clients that wrote no listing."""

import os
import shutil
from datetime import datetime

import pytest

import sublens
from archive.archive_tools import column, run, stored_text
from builders import Transcript

OFFERS = """
    select day(sent_at), description, is_inferred from offers join descriptions using (description_id) order by all"""


def noon(day):
    return f"2025-03-{day:02}T12:00:00+00:00"


def define(folder, description, day, more=""):
    path = folder / ".claude" / "agents" / "reviewer.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nname: reviewer\ndescription: {description}\n{more}---\nReview.\n", encoding="utf-8")
    os.utime(path, (datetime.fromisoformat(noon(day)).timestamp(),) * 2)
    return path


def work(claude, project, *days, version="2.1.59"):
    for day in days:
        main = Transcript(claude, cwd=str(project), version=version, at=noon(day))
        main.user("Check it")
        main.delegate("reviewer")
        main.save()


def test_without_git_a_file_speaks_from_its_date_on_and_its_history_is_kept(claude, db, tmp_path):
    project = tmp_path / "shop"
    define(project, "First.", 5, "model: haiku\n")
    work(claude, project, 3, 7)
    assert sublens.load(db=db).sql(OFFERS).rows() == [(7, "First.", True)]

    path = define(project, "Second.", 10)
    work(claude, project, 12)
    usage = sublens.load(db=db)
    expected = [(7, "First.", True), (12, "Second.", True)]
    assert usage.sql(OFFERS).rows() == expected
    assert column(usage, "select declared_model from agents order by started_at") == [None, "haiku", "inherit"]
    assert column(usage, "select description_id is null from delegations order by called_at") == [True, False, False]
    assert set(column(usage, "select known_from from descriptions")) == {"definition"}

    path.unlink()
    usage = sublens.load(db=db)
    assert usage.sql(OFFERS).rows() == expected
    assert column(usage, "select replaced_at is null from definitions") == [False, False]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_dates_each_version(claude, db, tmp_path):
    project = tmp_path / "shop"
    run("git", "init", project, check=True)
    for description, day in (("First.", 5), ("Second.", 10)):
        # A checkout gives files a later date than their commits.
        define(project, description, 28)
        dates = {"GIT_AUTHOR_DATE": noon(day), "GIT_COMMITTER_DATE": noon(day)}
        git = ["git", "-C", project, "-c", "user.name=dev", "-c", "user.email=dev@example.test"]
        run(*git, "add", ".", check=True)
        run(*git, "commit", "-m", description, env=os.environ | dates, check=True)
    work(claude, project, 3, 7, 12)
    assert sublens.load(db=db).sql(OFFERS).rows() == [(7, "First.", True), (12, "Second.", True)]


def test_the_projects_file_beats_the_users_and_newer_clients_get_no_inferred_offer(claude, db, tmp_path):
    define(claude.parent, "The user's.", 1)
    define(tmp_path / "shop", "The project's.", 1)
    work(claude, tmp_path / "shop", 3)
    work(claude, tmp_path / "other", 4)
    work(claude, tmp_path / "shop", 5, version="2.1.178")
    assert sublens.load(db=db).sql(OFFERS).rows() == [(3, "The project's.", True), (4, "The user's.", True)]


def test_an_agent_that_the_settings_deny_is_not_inferred_to_be_on_offer(claude, db, tmp_path):
    settings = define(tmp_path / "shop", "Hidden.", 1).parents[1] / "settings.json"
    settings.write_text('{"permissions": {"deny": ["Agent(reviewer)"]}}', encoding="utf-8")
    os.utime(settings, (datetime.fromisoformat(noon(1)).timestamp(),) * 2)
    main = Transcript(claude, cwd=str(tmp_path / "shop"), version="2.1.150", at=noon(3))
    main.user("Check it")
    main.save()
    assert sublens.load(db=db).sql(OFFERS).rows() == []


def test_secrets_in_frontmatter_are_masked(claude, db, tmp_path):
    servers = """mcpServers:
  - db:
      command: serve
      args: ["--api-key", "plainvalue111", "--token=plainvalue222", "postgres://dev:plainvalue333@db/shop"]
      env: {DB_PASS: plainvalue444}
      headers: {X-Auth: plainvalue555}
"""
    define(tmp_path / "shop", "Reviews.", 1, servers)
    work(claude, tmp_path / "shop", 3)
    [frontmatter] = column(sublens.load(db=db), "select frontmatter from definitions")
    assert "serve" in frontmatter
    assert "plainvalue" not in frontmatter
    assert "plainvalue" not in stored_text(db)
