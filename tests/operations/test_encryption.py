"""Secrets at rest: the key, its loss, and the upgrade of those stored as plain text."""

import json
import lzma
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from genepool.settings import ServiceSettings
from genepool.store import schema, shared_key
from genepool.store.cipher import Cipher, KeyFileError, load_cipher
from genepool.store.database import Database
from tests.operations.released.make import HERE
from tests.operations.test_secrets import MARKER, assert_clean, secret_job
from tests.operations.test_upgrade import contents, copy_to_postgresql
from tests.support.api import JobHandle, eventually
from tests.support.deployment import GENEPOOL, SECRET_KEY, clean_environment
from tests.support.endpoint import reply
from tests.support.jobs import http_job

POLLED = f"/work?signature={MARKER}"


def accepts_and_never_ends(call):
    return reply(202, Location=POLLED)


def sqlite_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.glob("genepool.db*")).decode("latin-1")


def stored_text(service):
    return str(contents(service.database)) if service.on_celery else sqlite_bytes(service.folder)


def test_the_database_holds_no_secret(request, mode, serve):
    service, endpoint = request.getfixturevalue(mode), serve(accepts_and_never_ends)
    job = service.api.submit(secret_job(endpoint, serve(lambda call: 1)))
    eventually(lambda: any(call.request.method == "GET" for call in endpoint.calls))
    job.post("resume", {"headers": {"x-key": f"new {MARKER}"}})
    eventually(lambda: endpoint.calls[-1].request.headers["X-Key"] == f"new {MARKER}")
    assert f"query%2F{MARKER}" in endpoint.calls[0].request.raw_path
    assert_clean(stored_text(service))
    job.post("cancel")


def test_resume_cannot_send_the_secrets_elsewhere(embedded, serve):
    endpoint, other = serve(lambda call: 1), serve(lambda call: 1)
    job = embedded.api.run(secret_job(endpoint, endpoint))
    for url in (other.url, f"{endpoint.url}/other"):
        for change in ({"url": url}, {"webhook": {"url": url}}):
            answer = embedded.api.request("POST", f"{job.path}/resume", change)
            assert answer.status == 422 and "Only its credentials" in answer.json()["detail"]


def test_a_lost_key_pauses_only_the_jobs_that_need_it(deploy, serve):
    service = deploy(workers=1, secret_key="", lease_seconds=1)
    endpoint, receiver = serve(accepts_and_never_ends), serve(lambda call: 1)
    definition, repeat = secret_job(endpoint, receiver), {"Idempotency-Key": "once"}
    needy = JobHandle(
        service.api, service.api.request("POST", "/v1/jobs", definition, repeat).json()
    )
    plain = service.api.submit(http_job(endpoint))
    eventually(lambda: sum(call.request.method == "POST" for call in endpoint.calls) == 8)
    spec = needy.get("spec")
    service.server.terminate()
    service.server.wait()
    (service.folder / "genepool.key").unlink()
    endpoint.handler = lambda call: 1
    service.start()

    assert plain.wait()["status"] == "succeeded"
    assert needy.wait()["status"] == "paused"
    assert "fitness.url, fitness.headers.X-Key" in needy.last["error"]
    assert (needy.get("spec"), needy.result()["best"]) == (spec, None)
    assert service.api.request("POST", "/v1/jobs", definition, repeat).json()["id"] == needy.id
    needy.until(lambda status: "webhook.url, webhook.secret" in str(status["warnings"]))
    headers, url = definition["fitness"]["headers"], definition["fitness"]["url"]
    refusal = service.api.request("POST", f"{needy.path}/resume", {"headers": headers})
    assert refusal.status == 409 and "encrypted fitness.url is" in refusal.json()["detail"]
    assert receiver.calls == []

    needy.post("resume", {"headers": headers, "url": url, "webhook": definition["webhook"]})
    assert (needy.wait()["status"], needy.last["failures"]) == ("succeeded", 0)
    assert endpoint.calls[-1].request.headers["X-Key"] == headers["X-Key"]
    eventually(lambda: any(call.body["type"] == "job.succeeded" for call in receiver.calls))
    assert_clean(stored_text(service))


def test_a_machine_with_another_key_is_refused(celery, tmp_path):
    environment = celery.environment | {"GENEPOOL_SECRET_KEY": "", "XDG_STATE_HOME": str(tmp_path)}
    ended = subprocess.run([GENEPOOL, "worker"], env=environment, capture_output=True, text=True)
    assert ended.returncode == 1
    assert f"{tmp_path}/genepool/genepool.key is not that of the other processes" in ended.stderr
    assert celery.server.poll() is None and celery.worker.poll() is None


def test_a_process_whose_key_was_replaced_while_it_was_cut_off_gives_way(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_key, "PATIENCE_SECONDS", 0)
    schema.migrate(database := Database(f"sqlite:///{tmp_path / 'genepool.db'}"))
    shared_key.adopt(database, "first")
    shared_key.adopt(database, "second")
    losses = []
    with shared_key.defending(database, "first", lambda: losses.append(True)):
        eventually(lambda: losses)


def test_processes_that_start_together_make_one_private_key_file(tmp_path):
    settings = ServiceSettings(secret_key=None, secret_key_file=tmp_path / "new/genepool.key")
    with ThreadPoolExecutor(8) as pool:
        [key] = {cipher.key for cipher in pool.map(load_cipher, [settings] * 8)}
    [file] = (tmp_path / "new").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    assert ServiceSettings(secret_key=file.read_text()).secret_key == key
    file.write_text(f"\ufeff{key}\r\n")
    assert load_cipher(settings).key == key
    for content in (b"", b"short", key.encode("utf-16")):
        file.write_bytes(content)
        with pytest.raises(KeyFileError, match=str(file)):
            load_cipher(settings)


def released_with_secrets(folder, definition):
    """Turn a waiting `external` job of the last release into an `http` one, as that stored them."""
    file = folder / "genepool.db"
    file.write_bytes(lzma.decompress((HERE / "0001.db.xz").read_bytes()))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        number, id, run, text = database.execute(
            "SELECT jobs.number, jobs.id, run, spec FROM evaluations JOIN runs ON runs.id = run"
            " JOIN jobs ON jobs.number = runs.job JOIN specs ON specs.job = jobs.number"
            " WHERE evaluations.finished_at IS NULL AND goal = '\"minimize\"'"
        ).fetchone()
        spec = json.loads(text) | {"webhook": definition["webhook"]}
        spec["fitness"] |= definition["fitness"]
        database.execute("UPDATE specs SET spec = ? WHERE job = ?", [json.dumps(spec), number])
        database.execute("UPDATE jobs SET status = 'paused'")
        database.execute(
            "UPDATE jobs SET fitness_type = 'http', has_webhook = 1 WHERE number = ?", [number]
        )
        database.execute(
            "UPDATE evaluations SET poll_url = ? || number WHERE run = ? AND finished_at IS NULL",
            [definition["fitness"]["url"].rpartition("@")[2].join(["http://", "&work="]), run],
        )
        database.execute("CREATE TABLE deleted_job AS SELECT ? AS spec", [MARKER * 500_000])
        database.execute("DROP TABLE deleted_job")
    return file, id


def test_the_upgrade_encrypts_what_the_release_stored(request, mode, deploy, serve, tmp_path):
    endpoint, receiver = serve(lambda call: 1), serve(lambda call: 1)
    file, id = released_with_secrets(tmp_path, definition := secret_job(endpoint, receiver))
    url = f"sqlite:///{file}"
    if mode == "celery":
        source, url = Database(url), request.getfixturevalue("postgres").new_database()
        copy_to_postgresql(source, Database(url))
    service = deploy(workers=1, database_url=url)
    assert_clean(str(contents(service.database)) if mode == "celery" else sqlite_bytes(tmp_path))

    job = JobHandle(service.api, {"id": id})
    assert job.get("spec")["fitness"]["headers"] == {"X-Key": "********"}
    job.post("resume")
    assert job.wait()["status"] == "succeeded"
    first = endpoint.calls[0].request
    assert (first.method, first.query["token"]) == ("GET", f"query/{MARKER}")
    assert first.headers["X-Key"] == definition["fitness"]["headers"]["X-Key"]
    [call] = eventually(lambda: receiver.calls)
    assert {"Authorization", "webhook-signature"} <= set(call.request.headers)


def test_plain_text_that_a_crash_left_after_the_upgrade_is_wiped(serve, tmp_path, monkeypatch):
    endpoint = serve(None)
    file, _ = released_with_secrets(tmp_path, secret_job(endpoint, endpoint))
    database = Database(f"sqlite:///{file}")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "_make_shrinkable", lambda database: None)
        schema.migrate(database, lambda: Cipher(SECRET_KEY))
    assert MARKER in sqlite_bytes(tmp_path)
    schema.migrate(database)
    assert_clean(sqlite_bytes(tmp_path))


def test_a_run_goes_on_from_a_database_that_came_without_its_key(serve, tmp_path):
    endpoint = serve(lambda call: 1)
    command = [GENEPOOL, "run", "job.json", "--database", "genepool.db"]
    for total in (10, 12):
        job = secret_job(endpoint, endpoint) | {"stop": {"evaluations": total}}
        (tmp_path / "job.json").write_text(json.dumps(job))
        result = subprocess.check_output(
            command, cwd=tmp_path, env=clean_environment(secret_key="")
        )
        assert json.loads(result)["job"]["evaluations"] == total
        assert_clean(sqlite_bytes(tmp_path))
        (tmp_path / "genepool.key").unlink()
    assert sum("x" in call.body for call in endpoint.calls) == 12
