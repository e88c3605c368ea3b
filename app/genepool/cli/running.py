"""Sees one job through, from its file to its result."""

import hashlib
import json
import math
import shlex
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from genepool.cli.job_file import with_upload
from genepool.cli.progress import conclude, follow
from genepool.cli.terminal import Exit, say
from genepool.client import Client, Job
from genepool.client.job import is_going

_ECHO_SECONDS = 0.3
_LAST_SLICE_SECONDS = 1.0
_BLACK_BOXES = ("http", "external")


class Interruption:
    """The first Ctrl-C or SIGTERM is only noted, so that the job can be stopped in good order."""

    def __init__(self) -> None:
        self._first_at = math.inf

    def listen(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note)

    def has_come(self) -> bool:
        return self._first_at < math.inf

    def _note(self, *_: object) -> None:
        self._first_at = min(self._first_at, time.monotonic())
        # A wrapper such as `timeout` passes on a signal that the process group has had already.
        if time.monotonic() > self._first_at + _ECHO_SECONDS:
            raise KeyboardInterrupt


@dataclass
class Errand:
    path: Path
    definition: dict[str, Any]
    upload_options: dict[str, Any]
    interruption: Interruption = field(default_factory=Interruption)

    def run_remotely(self) -> Exit:
        client = Client()
        definition = with_upload(self.definition, self.path.parent, client, self.upload_options)
        self.interruption.listen()
        job = client.submit(definition)
        say(f"Job {job.id} at {client.url}")
        return self._see_through(job, lambda: time.sleep(_LAST_SLICE_SECONDS))

    def run_embedded(self, database: Path | None) -> Exit:
        from genepool.cli import embedded  # the service is slow to import

        file = database.absolute() if database else embedded.new_database_file()
        code, is_worth_keeping = Exit.INTERRUPTED, False
        runs = self.definition.get("runs")
        try:
            with embedded.embedded_service(
                file, max(runs, 1) if type(runs) is int else 1
            ) as service:
                job = self._submit_or_resume(Client(service.url))
                is_worth_keeping = True
                say(f"Job {job.id} at {service.url}")
                if is_costly := self.definition["fitness"]["type"] in _BLACK_BOXES:
                    say(f"Its evaluations are kept in {file}")
                code = self._see_through(job, lambda: _wait_while(service.is_at_work, job))
                is_done = code is Exit.SUCCEEDED and not is_costly
                is_worth_keeping = not is_done and job.status().evaluations > 0
        finally:
            if not (database or is_worth_keeping):
                embedded.remove_database(file)
            elif is_worth_keeping and code is not Exit.SUCCEEDED:
                say(f"To go on, run the same command with --database {shlex.quote(str(file))}")
        return code

    def _submit_or_resume(self, client: Client) -> Job:
        """In a database that has this job already, its key finds it again."""
        definition = with_upload(self.definition, self.path.parent, client, self.upload_options)
        key = hashlib.sha256(json.dumps(definition).encode()).hexdigest()
        self.interruption.listen()
        is_known = next(client.jobs(), None) is not None
        job = client.submit(definition, idempotency_key=key)
        if is_known and job.status().status in ("paused", "cancelled", "failed"):
            job.resume()
        return job

    def _see_through(self, job: Job, let_workers_finish: Callable[[], None]) -> Exit:
        status = follow(job, self.interruption.has_come)
        if is_interrupted := is_going(status):
            job.cancel()
            say("Cancelled. Storing the work under way; press Ctrl-C again not to wait")
        elif status.probing:
            job.pause()  # or it would start calling the endpoint with nobody watching
        if status.status != "succeeded":
            with suppress(KeyboardInterrupt):
                let_workers_finish()
        code = conclude(job)
        return Exit.INTERRUPTED if is_interrupted and code is Exit.STOPPED else code


def _wait_while(is_at_work: Callable[[str], bool], job: Job) -> None:
    while is_at_work(job.id):
        time.sleep(0.05)
