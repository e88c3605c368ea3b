"""The service for the length of one job.

It has a database of its own. In a shared one its workers would take up other people's jobs, and
drop their calls when it ends.
"""

import logging
import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path
from sqlalchemy import URL

from genepool.cli.server import bind, open_server
from genepool.cli.setup import load_settings, migrated_database, quit_with
from genepool.store import jobs, keys, slices
from genepool.store.database import Database

_HOST = "127.0.0.1"


@dataclass(frozen=True)
class Embedded:
    url: str
    database: Database

    def is_at_work(self, job_id: str) -> bool:
        """Whether a worker still holds one of the job's runs, and so has more to store."""
        with self.database.read() as connection:
            job = jobs.find_job(connection, keys.DEFAULT_PROJECT, job_id)
            return bool(job and any(run.leased for run in slices.list_runs(connection, job.number)))


def new_database_file() -> Path:
    try:
        folder = user_state_path("genepool", ensure_exists=True)
    except OSError as error:
        quit_with(f"Cannot make {error.filename}: {error.strerror}. Name a file with --database")
    return folder / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}.db"


def remove_database(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


@contextmanager
def embedded_service(file: Path, runs: int) -> Iterator[Embedded]:
    database_url = str(URL.create("sqlite", database=str(file)))
    own = {"database_url": database_url, "broker_url": None, "retention_days": None}
    settings = load_settings().model_copy(update=own)
    workers = min(runs, os.cpu_count() or 1)
    with bind(_HOST, 0) as listener, open_server(_HOST, workers, settings, logging.ERROR) as server:
        url = f"http://{_HOST}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), name="api", daemon=True)
        thread.start()
        try:
            yield Embedded(url, migrated_database(settings))
        finally:
            server.should_exit = True
            thread.join()
