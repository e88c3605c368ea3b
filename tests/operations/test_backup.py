"""The backup and restore of docs/operations.md, on a service that is at work."""

import sqlite3
import subprocess
from contextlib import closing

from tests.support.jobs import external_job, sphere


def score(job, count):
    for _ in range(count):
        [candidate] = job.post("ask", {"wait": 60})["candidates"]
        job.post("tell", {"results": [{"id": candidate["id"], "fitness": sphere(candidate["x"])}]})


def copy_sqlite(service, folder):
    with closing(sqlite3.connect(service.folder / "genepool.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(folder / "backup.db")])
    return f"sqlite:///{folder / 'backup.db'}"


def copy_postgresql(service, folder, postgres):
    source, target = service.environment["GENEPOOL_DATABASE_URL"], postgres.new_database()
    dump = folder / "genepool.dump"
    subprocess.run([postgres.programs / "pg_dump", "-Fc", "--file", dump, source], check=True)
    restore = [postgres.programs / "pg_restore", "--no-owner", "--dbname", target, dump]
    subprocess.run(restore, check=True)
    return target


def test_a_restored_backup_goes_on_with_the_jobs_that_were_running(request, mode, deploy, tmp_path):
    service = deploy(mode, workers=1, lease_seconds=2)
    job = service.api.submit(external_job(asynchronous=False))
    score(job, 15)
    if service.on_celery:
        url = copy_postgresql(service, tmp_path, request.getfixturevalue("postgres"))
    else:
        url = copy_sqlite(service, tmp_path)
    score(job, 25)
    expected = job.wait()["best_fitness"], job.timeless_history()

    job.api = deploy(workers=1, database_url=url).api
    assert len(job.items("evaluations")) == 15
    score(job, 25)
    assert (job.wait()["best_fitness"], job.timeless_history()) == expected
    assert job.api.submit(external_job()).id != job.id
