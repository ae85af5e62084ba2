"""Taking data out of the archive: into a bundle for a team, or for good."""

import os
from pathlib import Path

from sublens.analysis.scope import Scope
from sublens.display import Answer
from sublens.errors import SublensError
from sublens.store import forget as forgetting
from sublens.store.bundle_writer import write_bundle
from sublens.store.selection import Selection
from sublens.text import counted


def export(scope: Scope, path: str | os.PathLike[str], member: str | None = None, *, with_text: bool = False) -> Answer:
    """Writes the selected data to a bundle that others can load, and says what it holds.

    `member` names your own sessions in it (default: the `member` setting, or your user name).
    Prompt text, task labels and the names of instruction files stay out unless `with_text` is true.

        usage.where(since="30d", project="shop").export("me.zip")
    """
    target = Path(path).expanduser()
    if target.suffix.lower() != ".zip":
        raise SublensError(f"A bundle's name must end in .zip, and {target} does not.")
    manifest = write_bundle(scope.db, target, _selection(scope), member, with_text)
    nouns = {"sessions": "session", "prompts": "prompt", "turns": "turn", "tool_calls": "tool call"}
    nouns |= {"calls": "delegation", "descriptions": "agent description"}
    held = ", ".join(counted(manifest.rows[table], noun) for table, noun in nouns.items())
    text = "It holds prompt text and task labels" if with_text else "It holds no prompt text or task labels"
    return Answer(
        f"Wrote {target}: {held}.\n"
        f"Members: {', '.join(manifest.members) or 'none'}. "
        f"From {scope.since or 'the first session'} to {scope.until or 'the last load'}.\n"
        f"{text}, and no path. It names projects, git remotes, agents, models, tools and slash commands."
    )


def forget(scope: Scope, *, confirm: bool = False) -> Answer:
    """Says what the filters would delete from the archive. With `confirm=True`, deletes it for good.

    The text is then gone from the file's bytes, and no later load brings it back. Transcripts are not touched.

        usage.where(project="client-work").forget(confirm=True)
    """
    if not any((scope.since, scope.until, scope.project, scope.member, scope.session_id)):
        raise SublensError("Say what to forget: a project, a session, a member or dates.")
    counts = (forgetting.forget if confirm else forgetting.preview)(scope.db, _selection(scope))
    listed = ", ".join(counted(count, noun) for noun, count in counts.items())
    return Answer(f"{'Forgot' if confirm else 'This would forget'} {listed}.")


def _selection(scope: Scope) -> Selection:
    if scope.agent_type:
        raise SublensError("Export and forget take whole conversations, so they cannot be filtered by agent_type.")
    return Selection(scope.where_sql("project", "member", "session_id") or "true", *scope.bounds())
