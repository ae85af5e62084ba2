"""What the runs of a trial add up to."""

from functools import cached_property
from typing import Any

import polars as pl

from sublens.analysis.resemblance import MAIN_THREAD
from sublens.display import Answer, usd
from sublens.text import counted
from sublens.trial.design import CURRENT, Design
from sublens.trial.page import Page
from sublens.trial.statistics import MIN_PAIRS, Comparison, Difference, Verdict, compare

_NOT_RUN = "not_run"
_MEANINGS: dict[Verdict, str] = {
    "better": "is better than the current description",
    "worse": "is worse than the current description",
    "trade-off": "is a trade-off, with a gain on one set of prompts and a loss on the other",
    "no clear difference": "shows no clear difference from the current description",
    "too few prompts": f"gets no verdict, with fewer than {MIN_PAIRS} answered pairs in each set",
    "no signal": "gets no verdict, since the agent was never called under it or under the current description",
}


class TrialResult(Page):
    """The outcome of a trial: `verdicts`, `rates`, `flips`, `took_from` and the `runs` behind them."""

    def __init__(self, design: Design, attempts: pl.DataFrame) -> None:
        self._design = design
        self._attempts = attempts

    @cached_property
    def runs(self) -> pl.DataFrame:
        """One row per prompt and description, with its latest answer, or else its latest failure."""
        questions = pl.DataFrame(
            [
                (question.question_id, question.label, number, question.prompt.should_trigger, question.prompt.prompt)
                for number, group in enumerate(self._design.questions, 1)
                for question in group
            ],
            schema=["question_id", "description", "prompt_number", "should_trigger", "prompt"],
            orient="row",
        )
        latest = (
            self._attempts.sort(pl.col("is_triggered").is_not_null(), "ran_at")
            .unique("question_id", keep="last")
            .select("question_id", "outcome", "is_triggered", "agents_called", "error", "cost_usd", "ran_at")
        )
        runs = questions.join(latest, "question_id", "left", maintain_order="left")
        return runs.drop("question_id").with_columns(pl.col("outcome").fill_null(_NOT_RUN))

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """The verdict on each candidate, by its label."""
        return {label: comparison.verdict for label, comparison in self._comparisons.items()}

    @property
    def best(self) -> str | None:
        """Of the candidates that are better, the text that put most prompts right. None if none is better."""
        return self._design.descriptions[self._best_label] if self._best_label else None

    @property
    def unfinished_count(self) -> int:
        """How many runs the budget left undone."""
        return self.runs.filter(pl.col("outcome").is_in([_NOT_RUN, "over_budget"])).height

    @cached_property
    def rates(self) -> pl.DataFrame:
        """Each description's trigger rate on each set of prompts, and its paired difference from the current.

        The interval of a rate is 95%. That of a difference is 95% for all candidates together.
        """
        groups = self.runs.sort("should_trigger", descending=True, maintain_order=True).partition_by(
            "should_trigger", "description", maintain_order=True
        )
        numbers = {f"{name}{end}": pl.Float64 for name in ("rate", "rate_change") for end in ("", "_low", "_high")}
        return pl.DataFrame([self._rate_row(runs) for runs in groups], schema_overrides=numbers)

    @property
    def flips(self) -> pl.DataFrame:
        """The prompts where a candidate and the current description differed."""
        is_right = pl.col("is_triggered") == pl.col("should_trigger")
        return (
            self._pairs.filter(pl.col("is_triggered") != pl.col("is_triggered_current"))
            .with_columns(change=pl.when(is_right).then(pl.lit("fixed")).otherwise(pl.lit("broken")))
            .select("description", "change", "should_trigger", "prompt")
            .sort("description", "change", maintain_order=True)
        )

    @property
    def took_from(self) -> pl.DataFrame:
        """Who had the prompts that a candidate newly won: agents that it displaced, or the main thread."""
        won = self._pairs.filter(pl.col("is_triggered") & ~pl.col("is_triggered_current"))
        before, after = pl.col("agents_called_current"), pl.col("agents_called")
        losers = pl.when(before.list.len() == 0).then(pl.lit([MAIN_THREAD]))
        return (
            won.select("description", took_from=losers.otherwise(before.list.set_difference(after)))
            .filter(pl.col("took_from").list.len() > 0)
            .explode("took_from")
            .group_by("description", "took_from")
            .len("prompts")
            .sort("description", "prompts", "took_from", descending=[False, True, False])
        )

    @property
    def answer(self) -> Answer:
        """The verdicts, and what was spent."""
        design, outcomes = self._design, self.runs["outcome"].to_list()
        lines = [f"Trial of {design.subject.agent_type}: {self._headline()}"]
        lines += [f"{label.capitalize()} {_MEANINGS[verdict]}." for label, verdict in self.verdicts.items()]
        if self._best_label and not self._comparisons[self._best_label].unwanted:
            lines.append("Too few prompts to stay quiet on were answered to tell whether false triggers rose.")
        if failed := outcomes.count("error") + outcomes.count("timeout"):
            lines.append(f"{counted(failed, 'run')} failed or timed out, and no rate counts them.")
        if cut := outcomes.count("step_limit"):
            lines.append(f"{counted(cut, 'run')} did not call it within {counted(design.max_steps, 'step')}.")
        if self.unfinished_count:
            lines.append(f"The budget left {counted(self.unfinished_count, 'run')} undone. Repeat to resume.")
        costs = self._attempts["cost_usd"]
        lines.append(f"The runs cost {'at least ' * costs.has_nulls()}{usd(float(costs.sum()))} in all.")
        return Answer("\n".join(lines))

    def _headline(self) -> str:
        if self._best_label:
            return f"{self._best_label} is the one to adopt."
        if self._design.candidates:
            return "no candidate is shown to be better."
        answered = self.runs["is_triggered"].count()
        return f"{answered - self._mistakes.height} of {counted(answered, 'prompt')} went as they should."

    def _tables(self) -> dict[str, pl.DataFrame]:
        tables = {}
        for title, should_trigger in (("Where it should trigger", True), ("Where it should stay quiet", False)):
            rows = self.rates.filter(should_trigger=should_trigger).iter_rows(named=True)
            tables[title] = pl.DataFrame([_readable(row) for row in rows])
        failures = self.runs.drop_nulls("error").group_by("outcome", "error", maintain_order=True).len("runs")
        if not self._design.candidates:
            tables["Prompts that went wrong"] = self._mistakes
        return tables | {"Prompts that flipped": self.flips, "Work taken": self.took_from, "Failures": failures}

    @property
    def _mistakes(self) -> pl.DataFrame:
        wrong = self.runs.filter(pl.col("is_triggered") != pl.col("should_trigger"), description=CURRENT)
        return wrong.select("should_trigger", "agents_called", "prompt")

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        """Each candidate's answers beside the current description's, where both have one."""
        answered, is_current = self.runs.drop_nulls("is_triggered"), pl.col("description") == CURRENT
        return answered.filter(~is_current).join(
            answered.filter(is_current), "prompt_number", suffix="_current", maintain_order="left"
        )

    @cached_property
    def _comparisons(self) -> dict[str, Comparison]:
        def pairs(label: str, should_trigger: bool) -> list[Any]:
            rows = self._pairs.filter(description=label, should_trigger=should_trigger)
            return rows.select("is_triggered_current", "is_triggered").rows()

        labels = [label for label in self._design.descriptions if label != CURRENT]
        return {label: compare(pairs(label, True), pairs(label, False), len(labels)) for label in labels}

    @cached_property
    def _best_label(self) -> str | None:
        def net_fixes(label: str) -> int:
            changes = self.flips.filter(description=label)["change"].to_list()
            return changes.count("fixed") - changes.count("broken")

        better = [label for label, verdict in self.verdicts.items() if verdict == "better"]
        return max(better, key=net_fixes, default=None)

    def _rate_row(self, runs: pl.DataFrame) -> dict[str, object]:
        from scipy.stats import binomtest

        label, should_trigger = runs["description"][0], runs["should_trigger"][0]
        outcomes, answered = runs["outcome"].to_list(), runs["is_triggered"].count()
        triggered = outcomes.count("triggered")
        change: Difference | None = None
        if comparison := self._comparisons.get(label):
            change = comparison.wanted if should_trigger else comparison.unwanted
        low, high = binomtest(triggered, answered).proportion_ci(method="wilson") if answered else (None, None)
        return {
            "description": label,
            "should_trigger": should_trigger,
            "answered": answered,
            "triggered": triggered,
            "rate": triggered / answered if answered else None,
            "rate_low": low,
            "rate_high": high,
            "pairs": self._pairs.filter(description=label, should_trigger=should_trigger).height,
            "rate_change": change and change.estimate,
            "rate_change_low": change and change.low,
            "rate_change_high": change and change.high,
            "errors": outcomes.count("error"),
            "timeouts": outcomes.count("timeout"),
        }


def _readable(row: dict[str, Any]) -> dict[str, object]:
    rate = "unknown" if row["rate"] is None else "{rate:.0%} ({rate_low:.0%} to {rate_high:.0%})"
    change = "" if row["description"] == CURRENT else "too few pairs"
    if row["rate_change"] is not None:
        change = "{rate_change:+.0%} ({rate_change_low:+.0%} to {rate_change_high:+.0%})"
    return {
        "description": row["description"],
        "triggered": f"{row['triggered']} of {row['answered']}",
        "rate": rate.format(**row),
        "paired difference": change.format(**row),
        "errors": row["errors"],
        "timeouts": row["timeouts"],
    }
