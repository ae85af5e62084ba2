"""The tables do not depend on the order or the batches in which files and lines arrive."""

import shutil
from random import Random

import pytest

import sublens
from archive.archive_tools import tables
from loading import test_loading_layouts, test_loading_outcomes, test_loading_prompts, test_loading_triggers
from loading.scenarios import write_scenarios

BATCHES = 4


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_any_order_and_any_cuts_give_the_tables_of_one_load(claude, tmp_path, db, seed, request):
    for module in (test_loading_layouts, test_loading_outcomes, test_loading_prompts, test_loading_triggers):
        write_scenarios(module, claude, tmp_path)
    expected = tables(sublens.load(db=tmp_path / "whole.duckdb").db)
    assert len(expected["agents"]) > 100
    files = {path: path.read_bytes() for path in sorted(claude.rglob("*")) if path.is_file()}
    if seed % 2:
        request.getfixturevalue("in_small_pieces")

    random, sizes = Random(seed), {}
    for path, content in files.items():
        # A file is absent, grows by any number of bytes, is whole at some load, and may then be deleted.
        first, last = sorted(random.choices(range(BATCHES), k=2))
        cuts = sorted(random.choices(range(len(content)), k=last - first))
        after = random.choice([None, len(content)])
        sizes[path] = [None] * first + cuts + [len(content)] + [after] * BATCHES
    shutil.rmtree(claude / "projects")
    for batch in range(BATCHES):
        for path, content in files.items():
            if (size := sizes[path][batch]) is None:
                path.unlink(missing_ok=True)
            elif not path.exists() or path.stat().st_size != size:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content[:size])
        sublens.load(db=db)

    for name, rows in tables(db).items():
        assert (name, set(rows) ^ set(expected[name]), len(rows)) == (name, set(), len(expected[name]))
