import base64

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.api import eventually
from tests.support.endpoint import reply
from tests.support.jobs import external_job

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes of signing key!").decode()
TINY = {"fitness": {"type": "onemax", "length": 4}, "algorithm": {"type": "generational"}}
TINY |= {"name": "Größe", "stop": {"generations": 1}}


@pytest.fixture
def receive(serve):
    """Starts a receiver that gives these statuses and then 204, and keeps what it was sent."""

    def start(*statuses):
        received, left = [], list(statuses)

        async def handler(call):
            received.append((await call.request.read(), dict(call.request.headers)))
            return reply(left.pop(0), Location="/moved") if left else web.Response(status=204)

        return serve(handler), received

    return start


def test_the_end_of_a_job_is_announced_and_signed(api, receive):
    endpoint, received = receive()
    job = api.run(TINY | {"webhook": {"url": endpoint.url, "secret": SECRET}})
    [(body, headers)] = eventually(lambda: received)
    event = Webhook(SECRET).verify(body, headers)
    assert (event["type"], event["data"]) == ("job.succeeded", job.last)
    with pytest.raises(WebhookVerificationError):
        Webhook(b"another key").verify(body, headers)


def test_a_pause_and_a_cancel_are_announced_with_any_text_as_the_key(api, receive):
    endpoint, received = receive()
    job = api.submit(external_job() | {"webhook": {"url": endpoint.url, "secret": "plain words"}})
    job.post("pause")
    job.post("cancel")
    eventually(lambda: len(received) == 2)
    events = [Webhook(b"plain words").verify(*message) for message in received]
    assert {event["type"] for event in events} == {"job.paused", "job.cancelled"}


def test_a_message_is_repeated_until_it_is_taken_and_follows_no_redirect(deploy, receive):
    # A shared service may still hold messages for the closed receivers of earlier tests.
    service = deploy(workers=1)
    endpoint, received = receive(307, 500)
    job = service.api.run(TINY | {"webhook": {"url": endpoint.url, "secret": SECRET}})
    eventually(lambda: len(received) == 3 and service.metric("genepool_webhooks_waiting") == 0)
    assert all(Webhook(SECRET).verify(*message) for message in received)
    assert len({(body, headers["webhook-id"]) for body, headers in received}) == 1
    assert [call.request.path for call in endpoint.calls] == ["/score"] * 3
    failures = [each for each in service.events("a webhook failed") if each["job_id"] == job.id]
    assert [each["reason"] for each in failures] == ["status 307", "status 500"]


def test_a_secret_without_the_prefix_works_as_the_libraries_read_it(embedded, receive):
    endpoint, received = receive()
    secret = SECRET.removeprefix("whsec_")
    embedded.api.run(TINY | {"webhook": {"url": endpoint.url + "?a=%2F", "secret": secret}})
    [message] = eventually(lambda: received)
    assert Webhook(secret).verify(*message) == Webhook(secret.encode()).verify(*message)
    assert endpoint.calls[0].request.raw_path == "/score?a=%2F"


def test_retry_after_delays_the_next_attempt_and_a_410_ends_them(embedded, serve):
    endpoint = serve(
        lambda _: reply(429, Retry_After=2) if len(endpoint.calls) == 1 else reply(410)
    )
    job = embedded.api.run(TINY | {"webhook": {"url": endpoint.url}})

    def failures():
        return [each for each in embedded.events("a webhook failed") if each["job_id"] == job.id]

    eventually(lambda: len(failures()) == 2)
    assert [each["gives_up"] for each in failures()] == [False, True]
    assert endpoint.calls[1].at - endpoint.calls[0].at >= 2
