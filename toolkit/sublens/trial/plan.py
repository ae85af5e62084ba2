"""What a trial would send and cost, and the way from there to its result."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from random import Random
from uuid import uuid4

import polars as pl

from sublens.analysis.scope import Scope
from sublens.display import Answer, usd
from sublens.errors import SublensError
from sublens.settings import read_settings
from sublens.store.trials import TrialRun, save_trial_runs
from sublens.text import counted
from sublens.transcripts.prompts import PROMPT_LIMIT
from sublens.transcripts.secrets import masked
from sublens.trial.client import find_client, start_client
from sublens.trial.design import Design, Question
from sublens.trial.estimate import estimate_run
from sublens.trial.page import Page
from sublens.trial.prompt_file import prompt_frame
from sublens.trial.replay import ANSWERS, Observation, Replay
from sublens.trial.result import TrialResult
from sublens.trial.schedule import Schedule
from sublens.trial.subject import check_settings

_ENOUGH_PROMPTS = 20


@dataclass(frozen=True, repr=False)
class TrialPlan(Page):
    """What a trial would send, and what that would cost. Making one sends nothing."""

    scope: Scope
    design: Design
    budget_usd: float
    jobs: int
    timeout: float
    client: str | Path
    # Runs from before this moment are not reused.
    fresh_since: datetime | None

    @property
    def prompts(self) -> pl.DataFrame:
        """The prompts, in full."""
        return prompt_frame(self.design.prompts)

    @cached_property
    def pending(self) -> list[Question]:
        """The runs to pay for, shuffled. A prompt's runs stay together, so an early end leaves whole pairs."""
        answered = set(self._stored_runs().filter(pl.col("is_triggered").is_not_null())["question_id"])
        random = Random()
        groups = random.sample(self.design.questions, len(self.design.questions))
        shuffled = (question for group in groups for question in random.sample(group, len(group)))
        return [question for question in shuffled if question.question_id not in answered]

    @cached_property
    def answer(self) -> Answer:
        """What would be sent, where, and at what cost."""
        design, count = self.design, len(self.pending)
        folders = sorted({str(question.folder) for group in design.questions for question in group})
        places = ", ".join(folders) if design.subject.file else "the agent's project"
        lines = [
            f"Trial of {design.subject.agent_type}: {counted(len(design.prompts), 'prompt')} under"
            f" {counted(len(design.descriptions), 'description')}, {counted(count, 'run')} to do.",
            self._cost_sentence(),
            f"Each run sends a prompt below through your Claude Code to {design.model or 'its default model'},"
            " with what any session sends, such as CLAUDE.md, and the files that the model reads.",
            f"For up to {counted(design.max_steps, 'step')} the model may read and search in"
            f" {places}. Nothing else executes.",
            *(f"{label.capitalize()}: {' '.join(text.split())}" for label, text in design.descriptions.items()),
        ]
        if reused := len(design.question_ids) - count:
            lines.append(f"Answers to {counted(reused, 'run')} are stored and cost nothing. --fresh repeats them.")
        if not (wanted := sum(prompt.should_trigger for prompt in design.prompts)):
            lines.append("No prompt should trigger, so only false triggers can show. Add your own: --prompts.")
        elif wanted < _ENOUGH_PROMPTS:
            lines.append("Few prompts should trigger, so only a large gain will show. Add your own: --prompts.")
        if not design.subject.file:
            lines.append("The current text is the archive's. To run this, the agent needs a file on this machine.")
        return Answer("\n".join(lines))

    def run(self, consent: Callable[[], bool]) -> TrialResult:
        """Does the pending runs, if `consent()` is true. `trial` is the usual way to get here."""
        if self.pending:
            client = self._checked_client()
            if not consent():
                raise SublensError("No consent was given, so nothing was sent. Answer yes, or pass --yes.")
            self._run_pending(client)
        return TrialResult(self.design, self._stored_runs())

    def _checked_client(self) -> str:
        subject = self.design.subject
        if not subject.file:
            raise SublensError(
                f"No file defines {subject.agent_type!r} for {self.design.folder}. Give its project as --folder."
            )
        for folder in {question.folder for question in self.pending}:
            check_settings(subject.agent_type, folder)
        return find_client(self.client)

    def _run_pending(self, client: str) -> None:
        design, costs = self.design, list[float]()
        keeps_text = read_settings().store_prompt_text

        def start(question: Question, allowance_usd: float) -> Replay:
            process = start_client(client, question.folder, design.model, design.max_steps, allowance_usd)
            return Replay(process, design.subject, question.description, question.prompt.prompt)

        def record(question: Question, seen: Observation) -> None:
            save_trial_runs(self.scope.db, [_row(design, question, seen, keeps_text)])
            costs.append(seen.cost_usd or 0)
            _tell(f"\r{len(costs)} of {len(self.pending)} runs, {usd(sum(costs))} of {usd(self.budget_usd)} ")

        schedule = Schedule(start, record, budget_usd=self.budget_usd, jobs=self.jobs, timeout=self.timeout)
        _tell(f"0 of {len(self.pending)} runs")
        try:
            schedule.run(self.pending, lambda: _tell("\nFinishing the runs under way. Ctrl-C again drops them.\n"))
        finally:
            _tell("\n")

    def _stored_runs(self) -> pl.DataFrame:
        runs = self.design.stored_runs(self.scope)
        if self.fresh_since:
            return runs.filter(pl.col("ran_at").dt.convert_time_zone("UTC") >= self.fresh_since)
        return runs

    def _cost_sentence(self) -> str:
        budget = f"It stops at the budget of {usd(self.budget_usd)}"
        if not (estimate := estimate_run(self.scope, self.design.model, self.design.max_steps)):
            return f"Estimated cost: unknown, for want of a priced model (--model). {budget}."
        total = estimate.run_usd * len(self.pending)
        shortfall = ", probably before the end" if total > self.budget_usd else ""
        return f"Estimated cost: {usd(total)}, {estimate.basis}. {budget}{shortfall}."

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {
            title: self.prompts.filter(should_trigger=should_trigger).select("source", "prompt")
            for title, should_trigger in (("Should trigger", True), ("Should stay quiet", False))
        }


def _row(design: Design, question: Question, seen: Observation, keeps_text: bool) -> TrialRun:
    return TrialRun(
        trial_run_id=uuid4().hex,
        trial_id=design.trial_id,
        question_id=question.question_id,
        agent_type=design.subject.agent_type,
        ran_at=datetime.now(UTC),
        description=question.description,
        is_current=question.description == design.subject.description,
        prompt_id=question.prompt.prompt_id,
        prompt_text=masked(question.prompt.prompt, PROMPT_LIMIT) if keeps_text else None,
        should_trigger=question.prompt.should_trigger,
        outcome=seen.outcome,
        is_triggered=seen.outcome == "triggered" if seen.outcome in ANSWERS else None,
        agents_called=seen.agents_called,
        error=seen.error,
        cost_usd=seen.cost_usd,
        model=seen.model,
        client_version=seen.client_version,
    )


def _tell(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
