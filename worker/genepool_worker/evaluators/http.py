"""Scores a run's candidates at the user's endpoint, a number of calls at a time."""

import asyncio
import itertools
import time
from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from genepool.answers import JobState
from genepool.black_box.replies import Reply, no_score
from genepool.black_box.settings import Http
from genepool.engine.core.task import Outcome
from genepool.store import jobs, leases, ledger
from genepool.store.ledger import Entry
from genepool_worker.addresses import AddressRules
from genepool_worker.evaluators.breaker import Breaker, Verdict, back_off
from genepool_worker.evaluators.copies import Copies
from genepool_worker.evaluators.endpoint import Call, CallError, Endpoint, Trouble
from genepool_worker.evaluators.pacing import Pacing
from genepool_worker.evaluators.recorder import Recorder
from genepool_worker.runner import Runner

_OUTAGE = "Nothing succeeds. The job goes on when the endpoint is back."
_SECONDS_TO_PAUSE = 3
_SECONDS_TO_SKIP_COPIES = 15
_SHUTDOWN_GRACE_SECONDS = 3


class HttpEvaluator:
    """Each open candidate is in one call, which is queued, active or waiting in the breaker."""

    _endpoint: Endpoint
    """It is made by `serve`, since its session needs the event loop."""

    def __init__(self, runner: Runner, rules: AddressRules, sockets: int) -> None:
        settings, lease = runner.spec.fitness, runner.lease
        assert isinstance(settings, Http)
        self._settings, self._rules, self._task = settings, rules, runner.run.task
        self._worker, self._lease, self._sockets = runner.worker, lease, sockets
        rate = settings.rate_limit and settings.rate_limit / runner.spec.runs
        self._first_body = self._worker.read(jobs.first_body, lease.job.number)
        self._pacing = Pacing(self._worker, lease, rate)
        self._recorder = Recorder(self._worker, lease, self._task)
        self._copies = Copies(self._worker, lease.run, self._recorder)
        has_scored = self._worker.read(ledger.has_score, lease.job.number)
        self._breaker = Breaker(settings.retries, has_scored=has_scored)
        self._queue: deque[Call] = deque()
        self._active: set[Call] = set()
        self._changed = asyncio.Event()
        self._probing_since: float | None = None
        self._next_probe_at = 0.0
        self._is_stalled = self._is_finishing = False
        self._reload(self._worker.read(ledger.open_entries, lease.run))

    def capacity(self) -> int:
        return self._task.concurrency

    def offer(self, candidates: Mapping[int, bytes], copies: Collection[int] = ()) -> None:
        self._copies.add(copies)
        items = (item for item in candidates.items() if item[0] not in copies)
        while batch := dict(itertools.islice(items, self._settings.batch_size)):
            self._queue.append(Call(batch))
            self._changed.set()

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        return await self._recorder.collect(seconds)

    def take_stalled(self) -> list[int]:
        is_stalled, self._is_stalled = self._is_stalled, False
        if not is_stalled:
            return []
        # Two runs can each wait for a failing candidate of the other.
        copies = self._copies.awaited if self._seconds_probed() >= _SECONDS_TO_SKIP_COPIES else ()
        return [*copies, *(number for call in self._breaker.waiting for number in call.candidates)]

    def finish(self, skipped: Collection[int]) -> None:
        self._is_finishing = True
        calls = (*self._queue, *self._active, *self._breaker.waiting)
        if all(call.candidates.keys().isdisjoint(skipped) for call in calls):
            self.close()

    def close(self) -> None:
        self._pacing.closed.set()
        self._changed.set()

    async def serve(self) -> None:
        self._endpoint = Endpoint(self._settings, self._lease, self._task.objectives, self._rules)
        self._endpoint.renew_keys(self._first_body)
        async with self._endpoint.session, asyncio.TaskGroup() as tasks:
            watching = tasks.create_task(self._copies.watch(self._reload))
            started: set[asyncio.Task[None]] = set()
            while not self._pacing.closed.is_set():
                self._changed.clear()
                for call in self._startable():
                    started.add(task := tasks.create_task(self._occupy_slot(call)))
                    task.add_done_callback(started.discard)
                if not self._active and self._breaker.waiting:
                    await self._probe_when_due()
                    continue
                if not self._active:
                    await self._recorder.release_held()  # no further reply will show the cause
                await self._changed.wait()
            await self._drain(started)
            watching.cancel()
        asyncio.get_running_loop().call_soon(self._recorder.news.set)

    def _reload(self, entries: Sequence[Entry]) -> None:
        """Queue open entries of the ledger, and go on polling for those that were handed in."""
        by_poll_url: dict[str | None, dict[int, bytes]] = defaultdict(dict)
        for entry in entries:
            if entry.source_run is None and not entry.deferred:
                # If its key is lost, the candidate is posted again.
                poll_url = entry.poll_url and self._worker.cipher.decrypt(entry.poll_url)
                by_poll_url[poll_url][entry.number] = entry.x.encode()
        unsent = by_poll_url.pop(None, {})
        self._queue.extend(Call(candidates, url) for url, candidates in by_poll_url.items())
        self.offer(unsent, [entry.number for entry in entries if entry.source_run is not None])
        self._changed.set()

    def _startable(self) -> list[Call]:
        if self._breaker.is_open:
            return []
        free = self._sockets - len(self._active)
        calls = [self._queue.popleft() for _ in range(min(free, len(self._queue)))]
        self._active.update(calls)
        return calls

    async def _occupy_slot(self, call: Call) -> None:
        """The slot is free again only once the result is committed."""
        async with self._pacing.pool_slot():
            while (delay := await self._attempt(call)) is not None:
                await self._pacing.sleep(delay)
        self._active.discard(call)
        self._changed.set()

    async def _attempt(self, call: Call) -> float | None:
        """Make the call once. Return how long to wait if it should be repeated."""
        if not await self._pacing.turn():
            self.close()
            return None
        started_at, worked = time.monotonic(), self._breaker.has_worked_since_failure(call)
        try:
            replies = await self._endpoint.score(call, self._recorder)
        except CallError as error:
            call.error = error
            verdict = self._breaker.judge(call, error, time.monotonic(), worked_before=worked)
            if error.trouble is Trouble.THROTTLED or verdict is Verdict.WAIT:
                self._pacing.hold_off(error.retry_after or 0)
            if verdict is Verdict.RETRY:
                return back_off(call, error)
            await self._carry_out(verdict, call, error, started_at)
        else:
            await self._answered(started_at, scored=any(each.error is None for each in replies))
            await self._recorder.record(dict(zip(call.candidates, replies, strict=True)))
        return None

    async def _carry_out(
        self, verdict: Verdict, call: Call, error: CallError, started_at: float
    ) -> None:
        if verdict is Verdict.WAIT:
            self._breaker.waiting.append(call)
        elif verdict in (Verdict.FAIL_JOB, Verdict.PAUSE_JOB):
            self.close()
            await self._interrupt("failed" if verdict is Verdict.FAIL_JOB else "paused", str(error))
        elif len(call.candidates) > 1:
            self._queue.extendleft(call.halves())  # one bad candidate must not cost the others
        elif verdict is Verdict.STRIKE:
            self._recorder.hold(_unscored([call]))
        else:
            if error.trouble in (Trouble.UNSCORABLE, Trouble.SUSPECT):
                await self._answered(started_at, scored=False)
            await self._recorder.record(_unscored([call]))

    async def _answered(self, started_at: float, *, scored: bool) -> None:
        waiting = self._breaker.answered(started_at, scored=scored)
        self._queue.extendleft(reversed(waiting))
        self._probing_since, self._next_probe_at, self._is_stalled = None, 0.0, False
        if self._lease.probing:
            for call in waiting:
                call.failures = 0  # an endpoint that has just come back may still stumble
            await asyncio.to_thread(self._worker.write, leases.end_outage, self._lease)

    async def _probe_when_due(self) -> None:
        if (delay := self._next_probe_at - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), delay)
            return
        self._probing_since = self._probing_since or time.monotonic()
        self._active.add(call := (self._queue or self._breaker.waiting).popleft())
        async with self._pacing.pool_slot():
            if await self._attempt(call) is not None:
                self._breaker.waiting.append(call)
        self._active.discard(call)
        if self._breaker.waiting and not self._queue and not self._pacing.closed.is_set():
            await self._seek_new_probe()
        if self._breaker.waiting and not self._pacing.closed.is_set():
            lasted = self._seconds_probed()
            self._next_probe_at = time.monotonic() + min(0.5 + lasted / 5, 30)
            if lasted >= _SECONDS_TO_PAUSE and not self._lease.probing:
                await self._interrupt("paused", f"{_OUTAGE} {call.error}", probing=True)

    async def _seek_new_probe(self) -> None:
        """Only something untried can tell an outage from candidates that crash the endpoint."""
        breaker = self._breaker
        largest = max(breaker.waiting, key=lambda call: len(call.candidates))
        if len(largest.candidates) > 1:
            breaker.waiting.remove(largest)
            self._queue.extend(largest.halves())
        elif not self._is_finishing:
            self._is_stalled = self._seconds_probed() >= breaker.seconds_to_skip()
            self._recorder.news.set()
        elif breaker.fails_like_the_blamed():
            await self._recorder.record(_unscored(breaker.waiting))
            breaker.waiting.clear()
        elif breaker.may_give_up(self._seconds_probed()):
            await self._recorder.leave_open(breaker.waiting)
            self.close()

    def _seconds_probed(self) -> float:
        return time.monotonic() - self._probing_since if self._probing_since else 0.0

    async def _interrupt(self, status: JobState, error: str, *, probing: bool = False) -> None:
        await asyncio.to_thread(
            self._worker.write, leases.interrupt, self._lease, status, error, probing=probing
        )

    async def _drain(self, started: set[asyncio.Task[None]]) -> None:
        """Let the calls in flight finish, since they are paid for, unless the process must go."""
        deadline = None
        while started and not self._lease.is_lost:
            if self._worker.is_stopping:
                deadline = deadline or time.monotonic() + _SHUTDOWN_GRACE_SECONDS
                if time.monotonic() > deadline:
                    break
            if all(call.poll_url for call in self._active):
                break  # the next owner can poll for these just as well
            await asyncio.wait(started, timeout=0.1)
        for task in list(started):
            task.cancel()


def _unscored(calls: Collection[Call]) -> dict[int, Reply]:
    return {number: no_score(str(call.error)) for call in calls for number in call.candidates}
