"""Small points of RFC 9110."""

import socket

import pytest

from tests.support.api import eventually
from tests.support.jobs import external_job


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/v1/jobs", "GET, POST"), ("/v1/jobs/1", "DELETE, GET"), ("/dashboard/main.js", "GET, HEAD")],
)
def test_a_405_lists_every_method_of_the_path(embedded, path, allowed):
    answer = embedded.api.request("PUT", path)
    assert (answer.status, answer.headers["Allow"]) == (405, allowed)


@pytest.mark.parametrize(
    ("path", "route"), [("/v1/jobs", "submit_job"), ("/v1/datasets?format=table", "upload_dataset")]
)
def test_a_client_that_hangs_up_is_no_error_of_the_service(embedded, path, route):
    def count(status):
        return embedded.metric("genepool_request_seconds_count", route=route, status=status)

    errors, hang_ups = count("500"), count("499")
    with socket.create_connection(("127.0.0.1", embedded.port)) as client:
        client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n".encode())
        client.sendall(b"Content-Length: 100\r\n\r\n{")
    eventually(lambda: count("499") > hang_ups, 20)
    assert count("500") == errors and "ClientDisconnect" not in embedded.log


def test_if_none_match_with_a_star_matches_any_status(embedded):
    job, any_tag = embedded.api.submit(external_job()), {"If-None-Match": "*"}
    assert embedded.api.request("GET", job.path, headers=any_tag).status == 304
    assert embedded.api.request("GET", "/v1/jobs/none", headers=any_tag).status == 404
    job.post("cancel")
