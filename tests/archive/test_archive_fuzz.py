"""Damaged transcripts never stop a load, and never touch the rows of a sound file."""

import json
from random import Random

import sublens
from archive.archive_tools import small_session, tables
from loading import test_loading_layouts, test_loading_outcomes, test_loading_prompts, test_loading_triggers
from loading.scenarios import write_scenarios

VALUES = [
    *(None, True, 0, -1, 2**31, 2**40, 2**63, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "語" * 300, "'; --", "1.0.", "9" * 30, "<synthetic>", "<command-name>", "@agent-"),
    *("1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "Agent", "user", "assistant", "progress", "completed"),
    *([], [None], [[]], ["text"], [{}], {}, {"type": None}, {"text": 5}, {"content": {"file": []}}),
]


def slots(value):
    """Each place in a JSON value, as its holder and key."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def damage_fields(line, random):
    record = json.loads(line)
    places = list(slots(record))
    for holder, key in random.sample(places, min(len(places), random.randint(1, 3))):
        if isinstance(holder, dict) and random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = random.choice(VALUES)
    return json.dumps(record).encode()


def damage_bytes(line, random):
    start = random.randrange(len(line))
    filling = random.choice([b"", b'"', b"\\", b"{", b"}", b"]", b"\n", random.randbytes(3), line[:start]])
    return line[:start] + filling + line[start + random.choice([0, 1, 20, 10_000]) :]


def write_damaged_history(home, folder, seed):
    for module in (test_loading_layouts, test_loading_outcomes, test_loading_prompts, test_loading_triggers):
        write_scenarios(module, home, folder)
    random = Random(seed)
    for path in sorted(filter(lambda path: path.is_file() and path.name != "journal.jsonl", home.rglob("*"))):
        lines = [
            random.choice([damage_fields, damage_fields, damage_bytes])(line, random) if random.random() < 0.5 else line
            for line in path.read_bytes().splitlines()
        ]
        if random.random() < 0.1:
            random.shuffle(lines)
        path.write_bytes(b"\n".join(lines))


def test_a_damaged_history_loads(claude, tmp_path, db):
    sound = small_session(claude.parent / "sound", cwd="/home/dev/sound").session_id
    before = tables(sublens.load(claude.parent / "sound", db=db).db)
    for seed in range(2):
        write_damaged_history(claude.parent / f"damaged-{seed}", tmp_path, seed)
    after = tables(sublens.load(claude.parent, db=db).db)
    assert len(after["load_problems"]) > 500
    for name in ("sessions", "prompts", "turns", "tool_calls", "agents", "delegations", "offers"):
        assert [row for row in after[name] if sound in row] == before[name]
        keys = [row[:2] if name == "offers" else row[0] for row in after[name]]
        assert len(set(keys)) == len(keys) > 1
