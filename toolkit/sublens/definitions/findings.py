"""What a check of definitions returns."""

from typing import Literal

import msgspec

from sublens.definitions.places import Scope

# error: an agent will not load or start. warning: it works otherwise than it reads. note: good to know.
Severity = Literal["error", "warning", "note"]


class Finding(msgspec.Struct, frozen=True):
    """One thing that the client will do without saying so."""

    file: str
    line: int
    severity: Severity
    kind: str
    message: str
    fix: str


class Agent(msgspec.Struct, frozen=True):
    """A custom agent that will load."""

    name: str
    description: str
    scope: Scope
    file: str
    estimated_tokens: int


class CheckResult(msgspec.Struct, frozen=True):
    """The agents that will load, and what is wrong with the files."""

    file_count: int
    agents: list[Agent]
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """False when some agent will not load or start."""
        return all(finding.severity != "error" for finding in self.findings)
