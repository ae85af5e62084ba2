"""The two calls that people use: `trial` and `trial_prompts`."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path
from typing import TypeAlias

import polars as pl

from sublens.analysis.scope import Scope, as_list
from sublens.errors import SublensError
from sublens.trial import defaults
from sublens.trial.design import Design
from sublens.trial.estimate import usual_model
from sublens.trial.plan import TrialPlan
from sublens.trial.prompt_file import TrialPrompt, prompt_frame, read_prompt_file, write_prompt_file
from sublens.trial.result import TrialResult
from sublens.trial.selection import choose_prompts, find_subject

Prompts: TypeAlias = str | Path | Mapping[str, bool] | pl.DataFrame


def trial_prompts(
    scope: Scope,
    agent_type: str,
    *,
    limit: int = defaults.PROMPT_COUNT,
    folder: str | Path | None = None,
    save: str | Path | None = None,
) -> pl.DataFrame:
    """The past prompts that `trial` would replay for an agent. Nothing is sent.

    `source` says why each is there: the agent was "chosen", had to be "named" (the naming is taken out), was
    probably "missed", or should stay quiet on a "neighbour". Edit the frame and pass it to `trial`, or keep it
    as a YAML file with `save`.

        usage.trial_prompts("code-reviewer", save="code-reviewer.yaml")
    """
    _require_positive(limit=limit)
    subject, _ = find_subject(scope, agent_type, _folder(folder))
    prompts = choose_prompts(scope, subject, limit)
    if save:
        write_prompt_file(Path(save).expanduser(), prompts)
    return prompt_frame(prompts)


def trial(
    scope: Scope,
    agent_type: str,
    descriptions: str | Sequence[str] = (),
    *,
    prompts: Prompts | None = None,
    dry_run: bool = False,
    yes: bool = False,
    budget_usd: float = defaults.BUDGET_USD,
    limit: int = defaults.PROMPT_COUNT,
    model: str | None = None,
    max_steps: int = defaults.MAX_STEPS,
    jobs: int = defaults.JOBS,
    timeout: float = defaults.TIMEOUT_SECONDS,
    folder: str | Path | None = None,
    client: str | Path = defaults.CLIENT,
    fresh: bool = False,
) -> TrialPlan | TrialResult:
    """Replays prompts through your Claude Code under an agent's current description and each candidate.

    This sends prompts to the model and costs money, so it shows its plan and asks first, unless `yes` is true.
    With `dry_run` it only returns that plan. The model may read and search; nothing else executes. Repeat
    the call to resume: stored answers are reused, unless `fresh` is true.

    `prompts` is a regression file, a frame like that of `trial_prompts`, or {text: should_trigger}; by default
    up to `limit` come from the archive. `model` defaults to the one you mostly use. A run is watched for
    `max_steps` responses and `timeout` seconds, `jobs` at a time. `folder` is the agent's project.

        result = usage.trial("code-reviewer", ["Use proactively after any change to code."])
        result.best, result.rates, result.flips
    """
    _require_positive(budget_usd=budget_usd, limit=limit, max_steps=max_steps, jobs=jobs, timeout=timeout)
    subject, home = find_subject(scope, agent_type, _folder(folder))
    candidates = _candidates(as_list(descriptions), subject.description)
    if not candidates and prompts is None:
        raise SublensError("Give a description to try, with --description or --file.")
    chosen = choose_prompts(scope, subject, limit) if prompts is None else _supplied(prompts)
    if not chosen:
        raise SublensError(
            f"There are no prompts to replay for {agent_type!r}. Write some in a file and give it as --prompts;"
            " --save-prompts starts one."
        )
    model = model or usual_model(scope)
    if model and not re.fullmatch(r"[\w.:/@\[\]-]+", model):
        raise SublensError(f"{model!r} is not a model's name. Give one such as sonnet as --model.")
    design = Design(subject, candidates, chosen, home, model, max_steps)
    plan = TrialPlan(scope, design, budget_usd, jobs, timeout, client, datetime.now(UTC) if fresh else None)
    if dry_run:
        return plan
    _show(plan)
    return plan.run(lambda: yes or ask_for_consent())


def _require_positive(**numbers: float) -> None:
    for name, number in numbers.items():
        if not (isfinite(number) and number > 0):
            raise SublensError(f"{name} must be a number above 0, not {number}.")


def _folder(folder: str | Path | None) -> Path | None:
    if folder is None:
        return None
    if not os.path.isdir(path := os.path.abspath(os.path.expanduser(folder))):
        raise SublensError(f"{folder} is not a folder, so no prompt can run there.")
    return Path(path)


def _candidates(descriptions: list[str], current: str) -> list[str]:
    texts = list(dict.fromkeys(text.strip() for text in descriptions))
    if "" in texts:
        raise SublensError("A candidate description is empty.")
    if current.strip() in texts:
        raise SublensError("A candidate is the current description, which every trial runs anyway.")
    return texts


def _supplied(prompts: Prompts) -> list[TrialPrompt]:
    if isinstance(prompts, str | Path):
        rows = read_prompt_file(Path(prompts).expanduser())
    elif isinstance(prompts, Mapping):
        rows = [TrialPrompt(*pair) for pair in prompts.items()]
    else:
        frame = pl.DataFrame(prompts)
        if not {"prompt", "should_trigger"} <= set(frame.columns):
            raise SublensError("A frame of prompts needs the columns prompt and should_trigger.")
        fields = frame.select(name for name in TrialPrompt._fields if name in frame.columns)
        rows = [TrialPrompt(**row) for row in fields.iter_rows(named=True)]
    distinct: dict[tuple[str, str | None], TrialPrompt] = {}
    for row in rows:
        if not (isinstance(row.prompt, str) and row.prompt.strip() and isinstance(row.should_trigger, bool)):
            raise SublensError(f"A prompt needs a text and True or False, not {row[:2]!r}.")
        tidy = row._replace(prompt=row.prompt.strip(), folder=row.folder and str(_folder(row.folder)))
        if distinct.setdefault((tidy.prompt, tidy.folder), tidy).should_trigger != row.should_trigger:
            raise SublensError(f"{row.prompt[:60]!r} is listed both as one to trigger on and as one not to.")
    return list(distinct.values())


def _show(plan: TrialPlan) -> None:
    from IPython.display import display

    display(plan)  # type: ignore[no-untyped-call]


def ask_for_consent() -> bool:
    """Whether the person answers yes, in a terminal or a notebook."""
    try:
        return input("Send these prompts? [y/N] ").strip().lower() in ("y", "yes")
    except (EOFError, OSError, NotImplementedError):  # nobody is there, as when a notebook runs unattended
        return False
