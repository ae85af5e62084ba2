"""The front door. Each question is a function of a scope in a module of its own, and a method here."""

from sublens import sharing
from sublens.analysis import (
    cache,
    completeness,
    cost,
    cost_answers,
    cost_change,
    delegation,
    description_answers,
    missed,
    model_mix,
    model_resolution,
    overlap,
    overview,
    reconciliation,
    rewrite_answers,
    rewrites,
    run_cost,
    runs,
    scorecard,
    session,
    tool_use,
    what_if,
    wording,
)
from sublens.analysis.scope import Scope
from sublens.report import document
from sublens.trial import api as trial_api


class Usage(Scope):
    """A loaded history, with one method for each question. Get one from `sublens.load()` or `sublens.open()`.

    `where` narrows every method, and `sql` asks what no method does. Tables come back as polars frames, and
    `sublens.charts` draws them. Methods that end in `_answer` say the same in sentences.
    """

    # What is in the data?
    summary = overview.summary
    tables = overview.tables
    columns = overview.columns
    gaps = completeness.gaps
    coverage = completeness.coverage

    # How often do we delegate?
    delegation_answer = delegation.delegation_answer
    delegation_rate = delegation.delegation_rate
    delegations = delegation.delegations
    refusals = delegation.refusals
    run_outcomes = runs.run_outcomes
    failure_change = runs.failure_change
    durations = runs.durations
    peaks = runs.peaks
    context_kept_out = runs.context_kept_out
    tools = tool_use.tools

    # What happened in a session?
    session_answer = session.session_answer
    busiest_sessions = session.busiest_sessions
    session_timeline = session.session_timeline
    session_tree = session.session_tree
    run_tool_calls = session.run_tool_calls

    # Which descriptions trigger delegation?
    descriptions_answer = description_answers.descriptions_answer
    scorecard_prompts = scorecard.scorecard_prompts
    trigger_rate = scorecard.trigger_rate
    unused_agents = scorecard.unused_agents
    scorecard = scorecard.scorecard
    rewrite_answer = rewrite_answers.rewrite_answer
    upgrade_shifts = rewrites.upgrade_shifts
    rewrites = rewrites.rewrites
    overlap = overlap.overlap
    wording = wording.wording

    # How can one description be improved?
    agent_to_tune = description_answers.agent_to_tune
    tune_answer = description_answers.tune_answer
    missing_words = missed.missing_words
    near_neighbours = missed.near_neighbours
    missed = missed.missed
    draft_description = description_answers.draft_description
    trial_prompts = trial_api.trial_prompts
    trial = trial_api.trial

    # What does it cost?
    cost_answer = cost_answers.cost_answer
    cost_notes = cost.cost_notes
    price_basis = cost.price_basis
    cost = cost.cost
    cost_change_answer = cost_answers.cost_change_answer
    cost_change = cost_change.cost_change
    cost_per_run = run_cost.cost_per_run
    dearest_runs = run_cost.dearest_runs
    dearest_sessions = run_cost.dearest_sessions
    cache_use = cache.cache_use
    startup_cost = cache.startup_cost
    reconciliation_answer = cost_answers.reconciliation_answer
    reconciliation = reconciliation.reconciliation

    # Which models run?
    models_answer = cost_answers.models_answer
    model_mix = model_mix.model_mix
    run_models = model_resolution.run_models
    model_mismatches = model_resolution.model_mismatches
    model_resolution = model_resolution.model_resolution
    what_if = what_if.what_if

    # Send it on, or delete it.
    report = document.report
    export = sharing.export
    forget = sharing.forget

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
