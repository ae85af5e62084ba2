"""Runs replays a few at a time within a budget."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

from sublens.errors import SublensError
from sublens.trial.replay import Observation, Replay

Job = TypeVar("Job")

_MAX_FAILURES_IN_A_ROW = 5


class _Running(NamedTuple):
    replay: Replay
    allowance_usd: float


class Schedule(Generic[Job]):
    """Gives each run a share of the budget to stop at. The shares never add up to more than is left."""

    def __init__(
        self,
        start: Callable[[Job, float], Replay],
        record: Callable[[Job, Observation], None],
        *,
        budget_usd: float,
        jobs: int,
        timeout: float,
    ) -> None:
        self._start = start
        self._record = record
        self._budget_usd = budget_usd
        self._jobs = jobs
        self._timeout = timeout
        self._running: dict[Future[Observation], _Running] = {}
        self._costs: list[float] = []
        self._failures_in_a_row = 0
        self._fatal_error: str | None = None

    def run(self, pending: Iterable[Job], on_interrupt: Callable[[], None]) -> None:
        """Records each run as it ends. Ctrl-C lets those under way finish; a second one kills them."""
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                self._work(pool, deque(pending))
            except KeyboardInterrupt:
                on_interrupt()
                self._work(pool, deque())
                raise
            finally:
                for running in self._running.values():
                    running.replay.kill()
        if self._fatal_error:
            raise SublensError(f"{self._fatal_error} Finished runs are kept: repeat the trial to resume.")

    def _work(self, pool: ThreadPoolExecutor, queue: deque[Job]) -> None:
        while True:
            while queue and (allowance := self._next_allowance()):
                job = queue.popleft()
                replay = self._start(job, allowance)
                self._running[pool.submit(self._watch, job, replay)] = _Running(replay, allowance)
            if not self._running:
                return
            # Windows cannot interrupt an endless wait.
            for future in wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                self._account(self._running.pop(future), future.result())

    def _watch(self, job: Job, replay: Replay) -> Observation:
        """Runs in a worker thread, where Ctrl-C cannot come between paying for a run and recording it."""
        seen = replay.watch(self._timeout)
        self._record(job, seen)
        return seen

    def _next_allowance(self) -> float | None:
        # The first run goes alone: it meets a missing login, fills the prompt cache and shows what runs cost.
        if self._fatal_error or len(self._running) >= (self._jobs if self._costs else 1):
            return None
        promised = sum(running.allowance_usd for running in self._running.values())
        free = self._budget_usd - sum(self._costs) - promised
        if not self._costs:
            return free
        typical = fmean(self._costs)
        # A run that is cut short is money lost, so near the end fewer run at once.
        if free <= max(self._costs) or (self._running and free < 2 * typical):
            return None
        return min(free, max(free / (self._jobs - len(self._running)), 2 * typical))

    def _account(self, running: _Running, seen: Observation) -> None:
        # A client that died did not say what it spent. Assume the worst so far.
        worst = max(self._costs, default=0) or running.allowance_usd / self._jobs
        self._costs.append(worst if seen.cost_usd is None else seen.cost_usd)
        self._failures_in_a_row = self._failures_in_a_row + 1 if seen.outcome in ("error", "timeout") else 0
        if seen.fatal_error:
            self._fatal_error = seen.error
        elif self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW and not self._fatal_error:
            self._fatal_error = f"{self._failures_in_a_row} runs failed in a row, the last with: {seen.error}"
