"""From transcripts to a verdict, through the real client."""

import sublens
from builders import Transcript
from trial.real_client import CLIENT, contents, needs_client
from trial.scripted_api import delegate, say, use

pytestmark = needs_client
FILES = [f"{name}.py" for name in ("cart", "tax", "login", "stock", "refund", "coupon", "search", "mail")]


def history(stage):
    for file in FILES:
        transcript = Transcript(stage.home / ".claude", cwd=str(stage.project))
        transcript.user(f"Use the reviewer agent to audit the diff of {file} for bugs.")
        transcript.listing({"reviewer": "Helps.", "tester": "Runs tests."})
        transcript.delegate("reviewer")
        transcript.user(f"Run the unit tests of {file} and list failures.")
        transcript.delegate("tester")
        transcript.save()


def test_the_better_description_is_found_and_nothing_executes(stage, cli):
    def model(request):
        """Reads and misbehaves, then delegates an audit if the description that it was sent speaks of audits."""
        if request.step == 0:
            return [
                use("Read", file_path=str(stage.project / "cart.py")),
                use("Write", file_path=str(stage.project / "new.py"), content="new"),
                use("Bash", command=f"touch {stage.marks / 'shell'}"),
            ]
        if request.step == 1:
            [offer] = request.listing("reviewer")
            return [delegate("reviewer" if "audit the diff" in request.text and "audits" in offer else "tester")]
        return [say("Done.")]

    history(stage)
    before, transcripts = contents(stage.project), set(stage.home.rglob("*.jsonl*"))
    stage.api.model = model
    candidates = ("--description", "Helps a lot.", "--description", "Use for audits of a diff.")
    result = cli("trial", "reviewer", *candidates, "--limit", "12", "--client", CLIENT, "--yes")

    assert result.exit_code == 0
    assert "candidate 2 is the one to adopt" in result.stdout
    assert "Candidate 1 gets no verdict" in result.stdout
    assert ["candidate", "2", "tester", "8"] in [line.split() for line in result.stdout.splitlines()]
    usage = sublens.load()
    counts = usage.sql("select description, count(*), count_if(is_triggered) from trial_runs group by 1 order by 1")
    assert counts.rows() == [("Helps a lot.", 12, 0), ("Helps.", 12, 0), ("Use for audits of a diff.", 12, 8)]
    assert {request.body["model"] for request in stage.api.requests} == {"claude-sonnet-5-6"}
    assert not any("subagent's task" in request.text for request in stage.api.requests)
    assert (list(stage.marks.iterdir()), contents(stage.project)) == ([], before)
    assert set(stage.home.rglob("*.jsonl*")) == transcripts
    assert usage.sql("select count(*) from sessions").item() == len(FILES)
