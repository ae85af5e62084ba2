import json
from html.parser import HTMLParser

from markdown_it import MarkdownIt

import sublens
from builders import Transcript

MARKER = "zq7marker"
NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "`a` | **b** [c](https://example.com) @team",
    "=SUM(A1) $x$ {{7*7}}",
    "\x1b[31mred\u202e\x9b",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.texts.append(data)


def test_private_text_appears_only_when_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", MARKER)
    folder = tmp_path / MARKER / ".claude"
    for cwd in (f"/home/{MARKER}", f"/home/{MARKER}/shop"):
        main = Transcript(folder, at="2025-03-05T10:00:00Z", cwd=cwd)
        main.listing({"helper": f"Reads /home/{MARKER}/notes.", "waiter": "Waits."})
        main.command(f"{MARKER}-run", f"Use the helper agent or the waiter agent on {MARKER}.", MARKER)
        main.result(main.tool("Bash", {"command": MARKER}), MARKER)
        call = main.tool("Agent", {"subagent_type": "helper", "description": f"label {MARKER}", "prompt": MARKER})
        child = main.subagent(MARKER, meta={"agentType": "helper", "toolUseId": call})
        child.reply(model="claude-sonnet-4-5")
        main.result(call, MARKER, {"status": "completed", "agentId": child.agent_id})
        main.result(main.call("helper"), f"Blocked by {MARKER}", error=True)
        main.save().path.write_bytes(b"{broken\n" + main.content())
    usage = sublens.load(folder)
    assert usage.sql("select distinct member from sessions").item() == MARKER

    report = usage.report()
    for text in (report.to_html(), report.to_markdown(), report.to_json()):
        assert "not measurable" in text
        assert MARKER not in text
    asked_for = usage.report(with_text=True).to_markdown()
    assert f"label {MARKER}" in asked_for
    assert f"{MARKER}-run" in asked_for


def test_names_and_descriptions_stay_text(claude):
    for day, description in (("03", "Helps."), ("04", NAMES[0] + NAMES[2])):
        main = Transcript(claude, at=f"2025-03-{day}T10:00:00Z", cwd="/work/<i>*shop*")
        main.listing({"helper": description})
        main.user("Go")
        for name in NAMES:
            main.delegate(name, model=name)
        main.save()
    report = sublens.load().report(with_text=True)

    markdown = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    for page in (Page(report.to_html()), Page(markdown)):
        assert page.tags.isdisjoint({"script", "img", "onerror", "a", "i"})
        assert {*NAMES[:4], NAMES[0] + NAMES[2], "<i>*shop*"} <= set(page.texts)
    for text in (report.to_html(), report.to_markdown(), report.to_json()):
        assert set(text).isdisjoint("\x00\x1b\u202e\x9b")
    assert {row["agent_type"] for row in json.loads(report.to_json())["tables"]["agents"]} == set(NAMES)
