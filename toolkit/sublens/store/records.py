"""Rows of the archive that do not come from a transcript."""

from datetime import datetime

from sublens.transcripts.rows import Row


class DefinitionVersion(Row):
    """What an agent file said from some moment on. No agent type means that it was gone or would not load."""

    version_id: int
    # The project folder or Claude Code folder whose sessions see it; 0 for all.
    place_id: int
    file_id: int
    file: str
    scope: str
    precedence: int
    saved_at: datetime
    agent_type: str | None = None
    description_id: str | None = None
    model: str | None = None
    frontmatter: str | None = None
    member: str | None = None


class Denial(Row):
    """A rule that has hidden an agent, or all of them, from a folder's sessions. No offer is inferred against it."""

    denial_id: int
    place_id: int
    rule: str


class Naming(Row):
    """An agent's name found in a passage whose words are not here: a bundle's, or a forgotten one's."""

    naming_id: int
    passage_id: int
    agent_type: str
    cues: int


class Coverage(Row):
    """The time that a member's bundle speaks for."""

    coverage_id: int
    member: str
    covered_from: datetime | None
    covered_until: datetime | None


class Source(Row):
    """A path that was loaded, and is read again on an update."""

    path: str
    # `path` is for display: a name need not be valid text.
    path_hex: str
