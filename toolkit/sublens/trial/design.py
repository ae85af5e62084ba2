"""The experiment itself: every prompt under every description, and the answers stored so far."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl
from xxhash import xxh3_64_hexdigest

from sublens.analysis.scope import Scope
from sublens.trial.prompt_file import TrialPrompt
from sublens.trial.subject import Subject, roster

CURRENT = "current"


class Question(NamedTuple):
    """One prompt under one description."""

    question_id: str
    label: str
    description: str
    prompt: TrialPrompt
    folder: Path


@dataclass(frozen=True)
class Design:
    subject: Subject
    candidates: list[str]
    prompts: list[TrialPrompt]
    folder: Path
    model: str | None
    max_steps: int

    @property
    def descriptions(self) -> dict[str, str]:
        """Each text by its label, the current one first."""
        labelled = {f"candidate {number}": text for number, text in enumerate(self.candidates, 1)}
        return {CURRENT: self.subject.description, **labelled}

    @cached_property
    def questions(self) -> list[list[Question]]:
        """For each prompt, its question under each description."""

        @cache
        def others(folder: Path) -> dict[str, str]:
            agents = roster(folder).items()
            return {name: agent.description for name, (_, agent) in agents if name != self.subject.agent_type}

        def question(prompt: TrialPrompt, label: str, text: str) -> Question:
            folder = Path(prompt.folder or self.folder)
            setting = (self.subject.agent_type, others(folder), str(folder), self.model, self.max_steps)
            question_id = _digest([prompt.prompt, self.subject.defined_with(text), setting])
            return Question(question_id, label, text, prompt, folder)

        return [[question(prompt, *pair) for pair in self.descriptions.items()] for prompt in self.prompts]

    @cached_property
    def question_ids(self) -> list[str]:
        return [question.question_id for group in self.questions for question in group]

    @cached_property
    def trial_id(self) -> str:
        return _digest(sorted(self.question_ids))

    def stored_runs(self, scope: Scope) -> pl.DataFrame:
        """Every stored attempt at these questions, oldest first."""
        query = "from trial_runs where question_id in (select unnest($ids::text[])) order by ran_at"
        return scope.sql(query, ids=self.question_ids)


def _digest(value: object) -> str:
    return xxh3_64_hexdigest(json.dumps(value, sort_keys=True).encode("ascii"))
