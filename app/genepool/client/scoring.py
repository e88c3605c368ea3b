"""Scores an external job's candidates with a local function."""

import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from genepool.answers import ACTIVE, Candidate
from genepool.client.calls import REPLY_KEYS, Calls, Reply, UnusableResultError
from genepool.client.errors import ApiError, GenepoolError, UnavailableError
from genepool.client.transport import log
from genepool.spelling import misspelt_field
from genepool.steps import NotAStepError

if TYPE_CHECKING:
    from genepool.client.job import Job

LEASE_SECONDS = 60.0
RETRY_SECONDS = 1.0

_ASK_SECONDS = 1.0  # how long an idle slot may take to notice that it should stop
_GATHERING_SECONDS = 0.05
"""The most work whose results wait to be told together."""
_MOST_AT_ONCE = 1024
_HANDING_BACK = 0.001
_BAD_BODY = (400, 413, 422)
_NOT_THE_CANDIDATES = (BrokenExecutor, UnusableResultError, NotAStepError)


class Scoring:
    """Each slot asks, calls and tells by itself, so that a slow call holds up no other."""

    def __init__(
        self, job: "Job", calls: Calls, lease_seconds: float, *, may_stock: bool = False
    ) -> None:
        """With `may_stock`, a quick function's candidates are asked for and told many at a time."""
        self._job, self._calls, self._lease_seconds = job, calls, lease_seconds
        self._may_stock = may_stock
        self._leased: dict[str, Candidate] = {}
        self._untold: dict[str, Reply] = {}
        self._errors: list[BaseException] = []
        self._stopping, self._over = threading.Event(), threading.Event()

    def run(self, parallel: int) -> None:
        threading.Thread(target=self._renew_leases, daemon=True).start()
        try:
            if parallel == 1:
                self._work()  # on the caller's thread, which some libraries insist on
            else:
                self._work_in_threads(parallel)
        except BaseException as error:
            self._over.set()
            self._salvage(error)
            raise
        self._over.set()
        self._set_leases(_HANDING_BACK)

    def stop(self) -> None:
        """Start no new call. `run` returns when those under way are stored."""
        self._stopping.set()

    def _work_in_threads(self, count: int) -> None:
        # Events, because an interrupted Thread.join takes its thread for finished.
        finished = [threading.Event() for _ in range(count)]
        try:
            for event in finished:
                threading.Thread(target=self._work_apart, args=(event,), daemon=True).start()
            for event in finished:
                event.wait()
        except KeyboardInterrupt:
            self._stopping.set()
            log.warning("Waiting for the calls under way. Press Ctrl-C again to abandon them")
            for event in finished:
                event.wait()
            raise
        if self._errors:
            raise self._errors[0]

    def _work_apart(self, finished: threading.Event) -> None:
        try:
            self._work()
        except BaseException as error:
            self._errors.append(error)
            self._stopping.set()
        finally:
            finished.set()

    def _work(self) -> None:
        count, wait = self._calls.batch_size or 1, _ASK_SECONDS
        while not self._stopping.is_set():
            try:
                asked = self._job.ask(count, wait=wait, lease_seconds=self._lease_seconds)
            except UnavailableError as error:
                self._sit_out(error)
                continue
            if asked.status not in ACTIVE and not asked.candidates:
                return
            # A lease can lapse in an outage, while another slot is still at work on it.
            new = [
                each for each in asked.candidates if self._leased.setdefault(each.id, each) is each
            ]
            seconds, wait = self._score_all(new), _ASK_SECONDS
            if new and self._may_stock:
                wanted = _stock_for(seconds / len(new), count)
                # The service holds a larger ask for more candidates, which may not come.
                count, wait = wanted, _GATHERING_SECONDS if wanted > count else _ASK_SECONDS

    def _score_all(self, candidates: list[Candidate]) -> float:
        """Score and tell, and return the time that the function took."""
        size = self._calls.batch_size or 1
        names: list[str] = []
        seconds = told_at = 0.0
        for start in range(0, len(candidates), size):
            if self._stopping.is_set():
                break
            batch, began = candidates[start : start + size], time.monotonic()
            replies = self._score(batch)
            seconds += time.monotonic() - began
            for each, reply in zip(batch, replies, strict=True):
                if reply is None:
                    self._leased.pop(each.id, None)
                else:
                    self._untold[each.id] = reply
            names += [each.id for each in batch]
            if seconds - told_at > _GATHERING_SECONDS:
                self._deliver(names)
                names, told_at = [], seconds
        self._deliver(names)
        return seconds

    def _score(self, batch: list[Candidate]) -> list[Reply | None]:
        try:
            return self._calls.score([each.x for each in batch], partial(self._step, batch[0].id))
        except self._calls.catch as error:
            if self._stopping.is_set() or isinstance(error, _NOT_THE_CANDIDATES):
                raise  # as when Ctrl-C has killed a simulator: it says nothing about the candidate
            return [{"error": repr(error)}] * len(batch)

    def _step(self, name: str, step: float, score: float) -> bool:
        """Tell an intermediate score, and return whether the trial should stop."""
        self._may_stock = False  # a trial is judged against results, so none may wait to be told
        try:
            told = self._job.tell([{"id": name, "step": step, "fitness": score}])
        except UnavailableError as error:
            log.warning("%s. The trial goes on", error)
            return False
        for rejection in told.rejected:
            raise UnusableResultError(f"What the function yielded was refused. {rejection.reason}")
        return name in told.stop

    def _deliver(self, names: list[str]) -> None:
        while names := [name for name in names if name in self._untold]:
            try:
                self._tell(names)
            except UnavailableError as error:
                if self._stopping.is_set():
                    raise
                self._sit_out(error)

    def _tell(self, names: list[str]) -> None:
        reports = [_report(name, self._untold[name]) for name in names]
        try:
            told = self._job.tell(reports)
        except (TypeError, ValueError, ApiError) as error:
            if getattr(error, "status", 400) not in _BAD_BODY:
                raise
            if len(names) > 1:
                for name in names:  # to find the one at fault
                    self._tell([name])
                return
            if "info" not in reports[0]:
                raise
            log.warning("The score of %s is stored without its `info`: %s", names[0], error)
            told = self._job.tell([reports[0] | {"info": None}])
        # It has been told already after a retry whose first answer was lost.
        refused = {each.id: each.reason for each in told.rejected if each.code != "already_told"}
        for name in set(names) - refused.keys():
            self._untold.pop(name, None)
            self._leased.pop(name, None)
        for reason in refused.values():
            raise TypeError(f"The function's result was refused. {reason}")

    def _sit_out(self, error: UnavailableError) -> None:
        log.warning("%s. Trying again", error)
        self._stopping.wait(RETRY_SECONDS)

    def _renew_leases(self) -> None:
        while not self._over.wait(self._lease_seconds / 4):
            self._set_leases(self._lease_seconds)

    def _set_leases(self, seconds: float) -> None:
        if names := list(self._leased):
            with suppress(GenepoolError):  # a late result is accepted too
                self._job.tell({"id": name, "lease_seconds": seconds} for name in names)

    def _salvage(self, error: BaseException) -> None:
        """Store the results in hand, or else show them, and give back the other candidates."""
        self._stopping.set()
        with suppress(KeyboardInterrupt, UnavailableError):
            for name in list(self._untold):
                with suppress(TypeError, ValueError, ApiError):
                    self._tell([name])
            self._set_leases(_HANDING_BACK)
        for name, reply in dict(self._untold).items():
            error.add_note(f"This result is not stored: { ({'id': name} | reply)!r}")


def _report(name: str, reply: Reply) -> Reply:
    if reply.keys() - REPLY_KEYS and (slip := misspelt_field(reply)):
        raise TypeError(f"In the function's result, {slip}")
    return {key: reply[key] for key in REPLY_KEYS if key in reply} | {"id": name}


def _stock_for(seconds_each: float, count: int) -> int:
    """Return how many candidates to ask for next. It changes seldom, since that wakes a worker."""
    fitting = min(_GATHERING_SECONDS / max(seconds_each, 1e-9), _MOST_AT_ONCE)
    if fitting >= 4 * count:
        return 4 * count
    return count if fitting >= count / 2 else max(int(fitting), 1)
