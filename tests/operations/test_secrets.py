"""Every secret here holds one marker, which must turn up nowhere but at the endpoint."""

import base64
import json
import threading
from contextlib import contextmanager, suppress

import pytest
import redis

from tests.support.api import eventually
from tests.support.endpoint import reply
from tests.support.jobs import http_job

MARKER = "s3cr3t"
USER = f"user{MARKER}:pass{MARKER}"
PARTS = ["", "/spec", "/result", "/history", "/population", "/evaluations?format=csv", "/events"]


def secret_job(endpoint, receiver):
    def with_secrets(url):
        return url.replace("//", f"//{USER}@") + f"?token=query%2F{MARKER}"

    headers = {"X-Key": f'Token head"er/{MARKER}'}
    job = http_job(endpoint, url=with_secrets(endpoint.url), headers=headers, retries=0)
    return job | {"webhook": {"url": with_secrets(receiver.url), "secret": f"hook{MARKER}"}}


def echo(call):
    request = call.request
    return json.dumps([dict(request.headers), request.raw_path, dict(request.query), USER])


def assert_clean(text):
    assert MARKER not in text
    assert base64.b64encode(USER.encode()).decode() not in text


@contextmanager
def watching_the_broker(deployment):
    """Collect every command that Redis gets."""
    commands, done = [], threading.Event()
    if not deployment.on_celery:
        yield commands
        return
    with redis.Redis.from_url(deployment.environment["GENEPOOL_BROKER_URL"]).monitor() as monitor:

        def collect():
            while not done.is_set():
                with suppress(redis.TimeoutError):
                    commands.append(monitor.next_command()["command"])

        (thread := threading.Thread(target=collect)).start()
        try:
            yield commands
        finally:
            done.set()
            thread.join()


def scores_and_echoes(call):
    number = int(call.body["id"].removeprefix("0-"))
    failures = {3: {"error": echo(call)}, 5: reply(422, echo(call)), 7: reply(500, echo(call))}
    return failures.get(number, {"fitness": 1, "info": {echo(call): [echo(call)]}})


def test_secrets_reach_no_answer_log_webhook_or_queue_message(request, mode, serve):
    service, answers = request.getfixturevalue(mode), []
    api = service.api
    receiver = serve(lambda call: reply(500, echo(call)) if len(receiver.calls) == 1 else 1)
    handlers = {
        "succeeded": scores_and_echoes,
        "failed": lambda call: reply(401, echo(call)),
        "paused": lambda call: {"misnamed": echo(call)},
    }
    with watching_the_broker(service) as commands:
        for status, handler in handlers.items():
            endpoint = serve(handler)
            job = api.run(secret_job(endpoint, receiver))
            assert job.last["status"] == status
            assert echo(endpoint.calls[0]).count(MARKER) >= 3
            answers.append(json.dumps([job.last, job.post("cancel")]))
            answers += [api.request("GET", job.path + part).data.decode() for part in PARTS]
        eventually(lambda: len(receiver.calls) == 5)
    answers += [api.request("GET", path).data.decode() for path in ("/v1/jobs", "/metrics")]
    assert_clean("".join([*answers, service.log, *(str(call.body) for call in receiver.calls)]))

    messages = [each for each in commands if each.startswith("LPUSH")]
    assert bool(messages) == service.on_celery
    for message in messages:
        assert_clean(message)
        body = message.partition('"body": "')[2].partition('"')[0]
        assert json.loads(base64.b64decode(body))[:2] == [[], {}]  # the task has no arguments


@pytest.mark.parametrize(
    "mistake",
    [
        {"url": f"htp://{USER}@127.0.0.1/?key={MARKER}"},
        {"url": f"http://{USER}@127.0.0.1:port/"},
        {"headers": {"X-Key": f"{MARKER}\n"}},
        {"headers": {"X-Key": [MARKER]}},
        {"headers": {f"X-Key: {MARKER}": ""}},
        {"headers": f"X-Key: {MARKER}"},
        {"haeders": {"X-Key": MARKER}},
        {"type": "htp"},
    ],
)
def test_a_refusal_does_not_quote_them(embedded, serve, mistake):
    endpoint = serve(lambda call: 1)
    job = secret_job(endpoint, endpoint)
    job["fitness"] |= mistake
    answer = embedded.api.request("POST", "/v1/jobs/validate", job)
    assert answer.status == 422
    assert_clean(answer.data.decode())


def test_a_masked_spec_cannot_be_submitted(embedded, serve):
    endpoint = serve(lambda call: 1)
    spec = embedded.api.post("/v1/jobs/validate", secret_job(endpoint, endpoint))
    errors = embedded.api.request("POST", "/v1/jobs/validate", spec).json()["errors"]
    assert {".".join(error["loc"]) for error in errors if "masked" in error["msg"]} == {
        "fitness.url",
        "fitness.headers.X-Key",
        "webhook.url",
        "webhook.secret",
    }
