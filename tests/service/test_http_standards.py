"""Endpoints that follow the Idempotency-Key draft, RFC 9110 and JMESPath to the letter."""

import asyncio
import socket

import pytest
from yarl import URL

from genepool.black_box.paths import check_path, search
from genepool.engine.core.parts import FieldError
from genepool_worker.addresses import AddressRules
from genepool_worker.outbound import request_target, retry_after
from tests.support.endpoint import reply
from tests.support.jobs import http_job, sphere
from tests.support.offline import spec_of

FEW = {"evaluations": 3}


def assert_all_scored(job):
    assert (job.last["status"], job.last["failures"]) == ("succeeded", 0), job.last["error"]


def test_a_409_after_a_timeout_is_waited_out_and_uses_no_retry(embedded, serve):
    work = {}

    async def score(call):
        key = call.request.headers["Idempotency-Key"]
        if key not in work:
            work[key] = 0
            await asyncio.sleep(5)
        work[key] += 1
        return reply(409, "Still running") if work[key] < 5 else sphere(call.x)

    assert_all_scored(embedded.api.run(http_job(serve(score), FEW, timeout_seconds=1, retries=1)))
    assert len(work) == 3


def test_a_409_for_a_first_request_is_not_waited_for(embedded, serve):
    endpoint = serve(lambda call: reply(409, "Locked") if call.body["id"] == "0-1" else 1)
    job = embedded.api.run(http_job(endpoint, retries=0, concurrency=1))
    assert (job.last["status"], job.last["failures"]) == ("succeeded", 1)


def test_a_location_is_relative_to_the_polled_url_and_a_303_leads_to_the_result(embedded, serve):
    answers = {
        "/score?sig=a%2Fb%3D%7E": lambda: reply(202, Location="work/1/queued?sig=c%2Fd"),
        "/work/1/queued?sig=c%2Fd": lambda: reply(202, Location="running"),
        "/work/1/running": lambda: reply(303, Location="../1/result%3A1"),
        "/work/1/result%3A1": lambda: 7,
    }
    endpoint = serve(lambda call: answers.get(call.request.raw_path, lambda: reply(404))())
    url = f"{endpoint.url}?sig=a%2Fb%3D%7E"
    assert_all_scored(embedded.api.run(http_job(endpoint, {"evaluations": 1}, url=url)))
    assert [call.request.raw_path for call in endpoint.calls] == list(answers)
    assert [call.request.method for call in endpoint.calls] == ["POST", "GET", "GET", "GET"]


def test_a_303_is_followed_neither_to_another_origin_nor_for_ever(embedded, serve):
    other = serve(lambda call: 1)
    for location in (other.url, "/score"):
        endpoint = serve(lambda call, location=location: reply(303, Location=location))
        job = embedded.api.run(http_job(endpoint, {"evaluations": 1}))
        assert job.last["status"] == "failed" and "answered 303" in job.last["error"]
    assert other.calls == []


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("http://u:p@h:81/a%2fb;c?d=%2B+&e#f", "http://h:81/a%2fb;c?d=%2B+&e"),
        (
            "https://bücher.example/größe?q=50%",
            "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe?q=50%25",
        ),
        ("http://[::1]:81?a=1", "http://[::1]:81/?a=1"),
    ],
)
def test_only_what_a_url_cannot_hold_is_escaped(given, sent):
    target = request_target(given)
    assert f"{target.origin()}{target.raw_path_qs}" == sent


@pytest.mark.parametrize("value", ["soon", "-1", "nan", "Fri, 31 Dec 99999999999 23:59:59 GMT"])
def test_a_senseless_retry_after_is_ignored(value):
    assert retry_after({"Retry-After": value}) is None


def test_a_path_that_orders_unlike_types_passes_over_them(embedded, serve):
    endpoint = serve(lambda call: {"runs": [{"loss": "n/a"}, {"loss": 2}]})
    job = embedded.api.run(http_job(endpoint, FEW, fitness_path="runs[?loss > `0`].loss | [0]"))
    assert_all_scored(job)
    assert job.last["best_fitness"] == 2


@pytest.mark.parametrize("path", ["max_by(@, &a).a", "sort_by(@, &a)", "ceil(to_number([1].a))"])
def test_a_path_that_cannot_be_applied_finds_nothing(path):
    assert search(path, [{"a": 1}, {"a": "inf"}]) is None


def test_a_fitness_connection_is_kept_alive(serve):
    async def probe_interval(url):
        async with AddressRules.allowing(["127.0.0.1"]).session(url) as session:
            answer = await session.get(url)
            connection = answer.connection.transport.get_extra_info("socket")
            assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL)

    endpoint = serve(lambda call: "long" * 2_000_000)  # so that the connection is still in use
    assert asyncio.run(probe_interval(URL(endpoint.url))) == 30


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("mean(runs)", "no function mean"),
        ("{fitness: runs[?abs(a, b)]}", "takes 1 argument"),
        ("not_null()", "at least 1"),
        ("runs[::0]", "step"),
    ],
)
def test_a_path_that_can_never_work_is_refused_before_any_call(serve, path, cause):
    with pytest.raises(FieldError, match=cause) as refusal:
        spec_of(http_job(serve(None), fitness_path=path))
    assert refusal.value.loc == ("fitness", "fitness_path")


def test_every_kind_of_expression_is_accepted():
    check_path("not_null(a[0].b[1:], `[1]`, 'x', *.c[], [@, !d], {e: f || g}) | sort_by(@, &h)")


def test_a_changed_body_gets_new_keys(embedded, serve):
    bodies = {}

    def score(call):
        if bodies.setdefault(call.request.headers["Idempotency-Key"], call.body) != call.body:
            return reply(422, "This key was used for another body")
        return sphere(call.body["point"]) if "point" in call.body else reply(400)

    job = embedded.api.run(http_job(serve(score), body={"pont": "$x"}))
    assert job.last["status"] == "paused"
    assert f"{job.id}-0-0" in bodies
    job.post("resume", {"body": {"point": "$x"}})
    job.wait()
    assert_all_scored(job)
