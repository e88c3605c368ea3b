import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", ["/", "/docs", "/dashboard/index.html"])
def test_a_page_runs_only_its_own_scripts_and_cannot_be_framed(embedded, path):
    policy = embedded.api.request("GET", path).headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(
        policy.split("; ")
    )
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/v1/nothing", 404),
        ("POST", "/v1/nothing", 404),
        ("PUT", "/v1/jobs", 405),
        ("POST", "/", 405),
        ("GET", "/dashboard/nothing.js", 404),
    ],
)
def test_a_wrong_path_or_method_is_still_a_problem(embedded, method, path, status):
    response = embedded.api.request(method, path)
    assert response.status == status
    assert response.headers["Content-Type"] == "application/problem+json"


def test_the_examples_are_the_projects_own(embedded):
    listed = [example["file"] for example in embedded.api.get("/dashboard/examples.json")]
    assert listed == sorted(path.name for path in (ROOT / "examples").glob("*.json"))
    for name in (listed[0], "places.csv"):
        served = embedded.api.request("GET", f"/dashboard/examples/{name}").data
        assert served == (ROOT / "examples" / name).read_bytes()


def test_no_script_parses_text_as_html():
    scripts = list((ROOT / "app/genepool/dashboard").rglob("*.js"))
    assert scripts
    for script in scripts:
        assert not re.search("(inner|outer|insertAdjacent)HTML", script.read_text()), script
