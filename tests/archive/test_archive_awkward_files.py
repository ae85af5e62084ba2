"""Awkward files and folders, the stated limits, and the ways of running workers."""

import builtins
import errno
import os
import sys

import pytest

import sublens
from archive.archive_tools import column, run, small_session, tables
from builders import Transcript

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and POSIX file names")


@posix
def test_links_loops_and_odd_names(claude, db):
    main = small_session(claude)
    projects = claude / "projects"
    (projects / "loop").symlink_to(projects)
    (projects / "self.jsonl").symlink_to("self.jsonl")
    (projects / "dangling.jsonl").symlink_to("gone.jsonl")
    (projects / "folder.jsonl").mkdir()
    os.mkfifo(projects / "pipe.jsonl")
    (projects / f"._{main.path.name}").write_bytes(b"\0\5\x16\7")
    (claude / "history.jsonl").write_bytes(b"not a transcript\n")
    for name in ("在庫 管理", "it's [a] *", "new\nline"):
        other = Transcript(claude)
        other.path = projects / name / other.path.name
        other.reply()
        other.save()
    usage = sublens.load(db=db)
    assert column(usage, "select count(*) from turns") == [5]
    [(file, problem)] = usage.sql("select file, problem from load_problems").rows()
    assert file == str(projects / "self.jsonl")
    assert "symbolic links" in problem


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only valid names")
def test_a_folder_whose_name_is_not_utf_8_is_loaded_and_remembered(tmp_path, db):
    home = tmp_path / os.fsdecode("記録".encode("shift_jis"))
    small_session(home)
    assert column(sublens.load(home, db=db), "select count(*) from turns") == [2]
    small_session(home)
    assert column(sublens.load(db=db), "select count(*) from turns") == [4]


def test_an_unreadable_file_is_named_and_read_once_it_can_be(claude, db, monkeypatch):
    """Permissions do not stop root, so the refusal comes from a stand-in for `open`."""
    small_session(claude)
    locked, real_open = str(small_session(claude).path), open

    def refusing(path, *arguments, **options):
        if str(path) == locked:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", refusing)
        usage = sublens.load(db=db)
    assert usage.sql("from load_problems").rows() == [(locked, None, "the file cannot be read (Permission denied)")]
    assert column(usage, "select count(*) from prompts") == [1]
    usage = sublens.load(db=db)
    assert usage.sql("from load_problems").is_empty()
    assert column(usage, "select count(*) from prompts") == [2]


def test_a_line_past_the_limit_is_named_and_skipped(claude, db, monkeypatch, in_small_pieces):
    monkeypatch.setattr("sublens.transcripts.lines.MAX_LINE_BYTES", 2**20)
    main = Transcript(claude)
    for text in ("a" * (2**20 - 1000), "b" * 3 * 2**20, "c"):
        main.user(text)
    main.save().path.write_bytes(main.content() + b"{oops\n")
    usage = sublens.load(db=db)
    assert column(usage, "select text[1] from prompts order by sent_at") == ["a", "c"]
    problems = usage.sql("select line, problem from load_problems order by line").rows()
    assert [line for line, _ in problems] == [2, 4]
    assert "longer than 1 MB" in problems[0][1]


def test_one_huge_value_below_the_line_limit_does_not_stop_the_load(claude, db):
    small_session(claude)
    other = Transcript(claude)
    other.tool("x" * 40 * 2**20)
    other.save()
    assert column(sublens.load(db=db), "select count(*) from delegations") == [1]


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_a_path_may_be_anything_below_a_claude_folder(claude, db, depth):
    main = small_session(claude)
    path = [claude / "projects", main.path.parent, main.path.with_suffix(""), main.children[0].path][depth - 1]
    usage = sublens.load(path, db=db)
    assert usage.sql("select session_id, agent_type, turns from agents").rows() == [
        (main.session_id, "code-reviewer", 1)
    ]


def test_workers_without_fork_from_a_script_with_no_main_guard(claude, db, tmp_path):
    for _ in range(5):
        small_session(claude)
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, sublens\n"
        "from sublens.store import workers\n"
        "from sublens.transcripts import batch\n"
        "workers.PARALLEL_BYTES, workers.BATCH_BYTES, workers.can_fork = 0, 1, lambda: False\n"
        "batch.Parser = None  # Only a fresh process can parse now.\n"
        "print('started')\n"
        "sublens.load(db=sys.argv[1])\n",
        encoding="utf-8",
    )
    result = run(sys.executable, script, db)
    assert (result.returncode, result.stdout, result.stderr) == (0, "started\n", "")
    assert tables(db) == tables(sublens.load(db=tmp_path / "alone.duckdb").db)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_forked_workers_pass_a_large_file_from_job_to_job(claude, db, tmp_path):
    main = small_session(claude)
    for _ in range(10):
        main.delegate("Explore")
    main.save()
    script = """
import sys, sublens
from sublens.store import workers
from sublens.transcripts import batch, lines
workers.PARALLEL_BYTES, lines.BLOCK_BYTES, batch.JOB_BYTES = 0, 300, 1000
assert workers.can_fork()
sublens.load(db=sys.argv[1])
"""
    assert run(sys.executable, "-c", script, db).stderr == ""
    assert tables(db) == tables(sublens.load(db=tmp_path / "alone.duckdb").db)
