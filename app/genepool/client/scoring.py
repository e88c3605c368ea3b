"""Scores an external job's candidates with a local function."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from genepool.answers import ACTIVE, Candidate
from genepool.client.errors import ApiError, GenepoolError, UnavailableError
from genepool.client.transport import log
from genepool.spelling import misspelt_field

if TYPE_CHECKING:
    from genepool.client.job import Job

Function = Callable[[Any], Any]
Catch = type[Exception] | tuple[type[Exception], ...]
Reply = dict[str, Any]

LEASE_SECONDS = 60.0
RETRY_SECONDS = 1.0

_ASK_SECONDS = 1.0  # how long an idle slot may take to notice that it should stop
_HANDING_BACK = 0.001
_BAD_BODY = (400, 413, 422)
_KEYS = ("fitness", "constraints", "equalities", "info", "error")


class Scoring:
    """Each slot asks, calls and tells by itself, so that a slow call holds up no other."""

    def __init__(
        self,
        job: "Job",
        function: Function,
        executor: Executor | None,
        catch: Catch,
        lease_seconds: float,
    ) -> None:
        self._job, self._function, self._executor = job, function, executor
        self._catch, self._lease_seconds = catch, lease_seconds
        self._leased: dict[str, Candidate] = {}
        self._untold: dict[str, Reply] = {}
        self._errors: list[BaseException] = []
        self._stopping, self._over = threading.Event(), threading.Event()

    def run(self, parallel: int) -> None:
        if parallel < 1:
            raise ValueError("`parallel` must be at least 1")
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
        while not self._stopping.is_set():
            try:
                asked = self._job.ask(wait=_ASK_SECONDS, lease_seconds=self._lease_seconds)
            except UnavailableError as error:
                self._sit_out(error)
                continue
            if asked.status not in ACTIVE and not asked.candidates:
                return
            for candidate in asked.candidates:
                # A lease can lapse in an outage, while another slot is still at work on it.
                is_new = self._leased.setdefault(candidate.id, candidate) is candidate
                if is_new and not self._stopping.is_set():
                    self._untold[candidate.id] = self._score(candidate.x)
                    self._deliver(candidate.id)

    def _score(self, x: Any) -> Reply:
        try:
            if self._executor is None:
                value = self._function(x)
            else:
                value = self._executor.submit(self._function, x).result()
        except self._catch as error:
            if self._stopping.is_set() or isinstance(error, BrokenExecutor):
                raise  # as when Ctrl-C has killed a simulator: it says nothing about the candidate
            return {"error": repr(error)}
        if value is None:
            raise TypeError("The function returned None. For a candidate with no score, return NaN")
        return dict(value) if isinstance(value, Mapping) else {"fitness": value}

    def _deliver(self, name: str) -> None:
        while name in self._untold:
            try:
                self._tell(name)
            except UnavailableError as error:
                if self._stopping.is_set():
                    raise
                self._sit_out(error)

    def _tell(self, name: str) -> None:
        reply = self._untold[name]
        if slip := misspelt_field(reply):
            raise TypeError(f"In the function's result, {slip}")
        report = {key: reply[key] for key in _KEYS if key in reply} | {"id": name}
        try:
            told = self._job.tell([report])
        except (TypeError, ValueError, ApiError) as error:
            if "info" not in report or getattr(error, "status", 400) not in _BAD_BODY:
                raise
            log.warning("The score of %s is stored without its `info`: %s", name, error)
            told = self._job.tell([report | {"info": None}])
        for rejection in told.rejected:
            if rejection.code != "already_told":  # as after a retry whose first answer was lost
                raise TypeError(f"The function's result was refused. {rejection.reason}")
        self._untold.pop(name, None)
        self._leased.pop(name, None)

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
                    self._tell(name)
            self._set_leases(_HANDING_BACK)
        for name, reply in dict(self._untold).items():
            error.add_note(f"This result is not stored: { ({'id': name} | reply)!r}")
