"""What the generator wrote, counted as it went."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from .billing import Tokens


class PromptRow(NamedTuple):
    day: date
    session_id: str
    project: str
    is_scripted: bool
    untold: set[str]  # agents on offer that nothing had named so far
    chosen: set[str]


class DelegationRow(NamedTuple):
    day: date
    session_id: str
    agent: str
    trigger: str
    outcome: str
    refusal: str | None
    model: str | None
    depth: int
    is_background: bool


@dataclass(frozen=True)
class Totals:
    sessions: int
    prompts: int
    scripted_prompts: int
    responses: int
    tokens: dict[str, int]
    cost_usd: float
    client_cost_usd: float
    cost_usd_by_week: dict[str, float]
    tool_calls: int
    tool_calls_by_tool: dict[str, int]
    delegations: int
    background_delegations: int
    delegations_by_trigger: dict[str, int]
    delegations_by_outcome: dict[str, int]
    delegations_by_agent: dict[str, int]
    delegations_by_depth: dict[str, int]
    refusals_by_reason: dict[str, int]
    largest_session_id: str | None
    largest_session_runs: int


@dataclass(frozen=True)
class Truth:
    """The true values of a generated history."""

    seed: int
    first_day: date
    last_day: date
    files_written: int
    bytes_written: int
    totals: Totals
    stories: dict[str, dict[str, Any]]
    is_synthetic: bool = True


def iso_week(day: date) -> str:
    """The week of a day, such as `2026-W52`."""
    return f"{day:%G-W%V}"


def count(values: Iterable[object]) -> dict[str, int]:
    """How often each value other than None occurs."""
    return dict(sorted(Counter(str(value) for value in values if value is not None).items()))


@dataclass
class Tally:
    prompts: list[PromptRow] = field(default_factory=list)
    delegations: list[DelegationRow] = field(default_factory=list)
    responses: int = 0
    tokens: Counter[str] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)
    nano_usd: Counter[tuple[date, str | None]] = field(default_factory=Counter)
    client_nano_usd: int = 0

    def count_response(self, day: date, agent: str | None, tokens: Tokens, price: int, tools: list[str]) -> None:
        """Count one billed response."""
        self.responses += 1
        self.tokens.update(tokens._asdict())
        self.tools.update(tools)
        self.nano_usd[day, agent] += price

    def weekly_cost(self, agent: str | None = None) -> dict[str, float]:
        """Dollars by week, for one agent or for everything."""
        weeks: Counter[str] = Counter()
        for (day, spender), price in self.nano_usd.items():
            if agent in (None, spender):
                weeks[iso_week(day)] += price
        return {week: price / 1e9 for week, price in sorted(weeks.items())}

    def totals(self) -> Totals:
        """The totals of everything counted."""
        calls = self.delegations
        runs = Counter(call.session_id for call in calls if not call.refusal)
        largest_id, largest_runs = runs.most_common(1)[0] if runs else (None, 0)
        return Totals(
            sessions=len({prompt.session_id for prompt in self.prompts}),
            prompts=len(self.prompts),
            scripted_prompts=sum(prompt.is_scripted for prompt in self.prompts),
            responses=self.responses,
            tokens=dict(self.tokens),
            cost_usd=self.nano_usd.total() / 1e9,
            client_cost_usd=self.client_nano_usd / 1e9,
            cost_usd_by_week=self.weekly_cost(),
            tool_calls=self.tools.total(),
            tool_calls_by_tool=dict(sorted(self.tools.items())),
            delegations=len(calls),
            background_delegations=sum(call.is_background for call in calls),
            delegations_by_trigger=count(call.trigger for call in calls),
            delegations_by_outcome=count(call.outcome for call in calls),
            delegations_by_agent=count(call.agent for call in calls),
            delegations_by_depth=count(call.depth for call in calls),
            refusals_by_reason=count(call.refusal for call in calls),
            largest_session_id=largest_id,
            largest_session_runs=largest_runs,
        )
