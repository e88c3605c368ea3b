"""Scores a run's candidates at the user's endpoint, a number of calls at a time."""

import asyncio
import itertools
import time
from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress

from genepool.answers import JobState
from genepool.black_box.replies import Reply, no_score
from genepool.black_box.settings import Http
from genepool.engine.core.task import Outcome
from genepool.engine.runs.black_box import BlackBoxRun
from genepool.store import leases, ledger
from genepool_worker.addresses import AddressRules
from genepool_worker.evaluators.endpoint import SCOUT, Call, CallError, Endpoint, Trouble
from genepool_worker.evaluators.health import Health, Verdict, back_off
from genepool_worker.evaluators.lookahead import next_candidate
from genepool_worker.evaluators.pacing import Pacing
from genepool_worker.evaluators.recorder import Recorder
from genepool_worker.runner import Runner

_MOST_PARKED = 5
"""With this many calls out of retries and no success in between, only probes are sent."""
_OUTAGE = "Nothing succeeds. The job goes on when the endpoint is back."
_SECONDS_TO_PAUSE = 3
_PROBES_PER_SCOUT = 8
_OF_ONE_CALL = (Trouble.CRASHED, Trouble.CUT)
_SHUTDOWN_GRACE_SECONDS = 3


class HttpEvaluator:
    _endpoint: Endpoint
    """It is made by `serve`, since its session needs the event loop."""

    def __init__(self, runner: Runner, rules: AddressRules) -> None:
        settings, lease = runner.spec.fitness, runner.lease
        assert isinstance(settings, Http) and isinstance(runner.run, BlackBoxRun)
        self._settings, self._rules, self._task = settings, rules, runner.run.task
        self._worker, self._lease = runner.worker, lease
        rate = settings.rate_limit and settings.rate_limit / runner.spec.runs
        self._pacing = Pacing(self._worker, lease, rate)
        self._recorder = Recorder(self._worker, lease)
        has_scored = self._worker.read(ledger.has_score, lease.job.number)
        self._health = Health(settings.retries, has_scored=has_scored)
        self._queue: deque[Call] = deque()
        self._parked: deque[Call] = deque()
        self._doubted: dict[int, Reply] = {}
        self._active: set[Call] = set()
        self._changed = asyncio.Event()
        self._scouted: dict[bytes, Reply] = {}
        self._settled: dict[int, Reply] = {}
        self._streams = runner.run.streams
        self._extra_capacity = 0
        self._reload()

    def capacity(self) -> int:
        return self._task.concurrency + self._extra_capacity

    def offer(self, candidates: Mapping[int, bytes]) -> None:
        unsent = dict(candidates)
        for number, text in candidates.items() if self._scouted else ():
            if reply := self._scouted.pop(text, None):
                self._settled[number] = reply
                del unsent[number]
                self._changed.set()
        items = iter(unsent.items())
        while batch := dict(itertools.islice(items, self._settings.batch_size)):
            self._queue.append(Call(batch))
            self._changed.set()

    async def collect(self, seconds: float) -> dict[int, Outcome]:
        return await self._recorder.collect(seconds)

    def close(self) -> None:
        self._pacing.closed.set()
        self._changed.set()

    async def serve(self) -> None:
        self._endpoint = Endpoint(self._settings, self._lease, self._task.objectives, self._rules)
        async with self._endpoint.session, asyncio.TaskGroup() as tasks:
            started: set[asyncio.Task[None]] = set()
            while not self._pacing.closed.is_set():
                self._changed.clear()
                for call in self._startable():
                    started.add(task := tasks.create_task(self._occupy_slot(call)))
                    task.add_done_callback(started.discard)
                if self._settled:
                    settled, self._settled = self._settled, {}
                    await self._record(settled)
                elif not self._active and self._parked:
                    await self._probe()
                elif not self._active and self._doubted:
                    await self._record({})  # no further reply will settle the doubt
                else:
                    await self._changed.wait()
            await self._drain(started)
        asyncio.get_running_loop().call_soon(self._recorder.news.set)

    def _reload(self) -> None:
        """Queue what an earlier owner left open, and go on polling for what it had handed in."""
        by_poll_url: dict[str | None, dict[int, bytes]] = defaultdict(dict)
        for entry in self._worker.read(ledger.open_entries, self._lease.run):
            by_poll_url[entry.poll_url][entry.number] = entry.x.encode()
        unsent = by_poll_url.pop(None, {})
        self._queue.extend(Call(candidates, url) for url, candidates in by_poll_url.items())
        self.offer(unsent)

    def _startable(self) -> list[Call]:
        free = self._task.concurrency // self._settings.batch_size - len(self._active)
        if len(self._parked) >= _MOST_PARKED:
            return []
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
        started_at = time.monotonic()
        try:
            replies = await self._endpoint.score(call, self._recorder.remember_poll_url)
        except CallError as error:
            return await self._handle(call, error, started_at)
        scored = any(reply.error is None for reply in replies)
        await self._answered(started_at, scored=scored)
        await self._record(dict(zip(call.candidates, replies, strict=True)))
        return None

    async def _handle(self, call: Call, error: CallError, started_at: float) -> float | None:
        call.error = error
        if error.trouble is Trouble.THROTTLED and error.retry_after:
            self._pacing.hold_off(error.retry_after)
        verdict = self._health.judge(call, error, time.monotonic())
        unscored = dict.fromkeys(call.candidates, no_score(str(error)))
        if verdict is Verdict.RETRY:
            return back_off(call, error)
        if verdict is Verdict.PARK:
            self._parked.append(call)
            self._pacing.hold_off(error.retry_after or 0)
        elif verdict in (Verdict.FAIL_JOB, Verdict.PAUSE_JOB):
            self.close()
            await self._interrupt("failed" if verdict is Verdict.FAIL_JOB else "paused", str(error))
        elif len(call.candidates) > 1:
            self._queue.extendleft(call.halves())  # one bad candidate must not cost the others
        elif verdict is Verdict.DOUBT:
            self._doubted |= unscored
        else:
            if error.trouble in (Trouble.UNSCORABLE, Trouble.SUSPECT):
                await self._answered(started_at, scored=False)
            await self._record(unscored)
        return None

    async def _answered(self, started_at: float, *, scored: bool) -> None:
        self._health.answered(started_at, scored=scored)
        parked, self._parked, self._extra_capacity = self._parked, deque(), 0
        if self._lease.probing:
            parked = deque(Call(call.candidates, call.poll_url) for call in parked)  # new retries
            await asyncio.to_thread(self._worker.write, leases.end_outage, self._lease)
        self._queue.extendleft(reversed(parked))

    async def _record(self, replies: dict[int, Reply]) -> None:
        doubted, self._doubted = self._doubted, {}
        await self._recorder.record(doubted | replies)

    async def _probe(self) -> None:
        """Send one call at a time until one succeeds, and pause the job if that takes long."""
        since = time.monotonic()
        for probe in itertools.count():
            async with self._pacing.pool_slot():
                has_untried = bool(self._queue)
                call = (self._queue or self._parked).popleft()
                if await self._attempt(call) is not None:
                    self._parked.append(call)
                if self._parked and not has_untried and probe % _PROBES_PER_SCOUT == 0:
                    await self._scout()
            if not self._parked or self._pacing.closed.is_set():
                return
            lasted = time.monotonic() - since
            if lasted >= _SECONDS_TO_PAUSE and not self._lease.probing:
                await self._interrupt("paused", f"{_OUTAGE} {call.error}", probing=True)
            await self._pacing.sleep(min(0.5 + lasted / 5, 30))

    async def _scout(self) -> None:
        """Try something new, since only that can tell a dead endpoint from deadly candidates."""
        largest = max(self._parked, key=lambda call: len(call.candidates))
        if len(largest.candidates) > 1:
            self._parked.remove(largest)
            self._queue.extend(largest.halves())
            return
        failing = [number for call in self._parked for number in call.candidates]
        ahead = await asyncio.to_thread(next_candidate, self._worker, self._lease, failing)
        if ahead is None:
            await self._give_up_at_the_end()
        elif self._streams:
            self._extra_capacity += 1
        elif await self._pacing.turn():
            started_at = time.monotonic()
            with suppress(CallError):
                scout = Call({SCOUT: ahead})
                [reply] = await self._endpoint.score(scout, self._recorder.remember_poll_url)
                self._scouted[ahead] = reply
                await self._answered(started_at, scored=reply.error is None)

    async def _give_up_at_the_end(self) -> None:
        """With nothing left to try, errors that a candidate can cause are put down to them."""
        errors = [call.error for call in self._parked]
        crashes = all(error and error.trouble in _OF_ONE_CALL for error in errors)
        if crashes and self._health.has_scored and len(errors) < _MOST_PARKED:
            parked, self._parked = self._parked, deque()
            await self._record({n: no_score(str(c.error)) for c in parked for n in c.candidates})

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
