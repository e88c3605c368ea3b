"""Past a limit the refusal names it, and needs little memory: the API here has a cap."""

import io
import re
import zipfile

import psutil
import pytest
import urllib3

from tests.support.api import eventually
from tests.support.deployment import Deployment
from tests.support.jobs import BOX, external_job

SPHERE = {"fitness": {"type": "sphere", "dimensions": 2}}
SPARE_BYTES = 600_000_000


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("capped"), workers=0) as deployment:
        process = psutil.Process(deployment.server.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES,) * 2)
        yield deployment.api


def sphere_with(field):
    return b'{"fitness": {"type": "sphere", "dimensions": 2}, %b}' % field


def formula(text, length=2):
    fitness = {"type": "expression", "formula": text}
    return {"goal": "minimize", "encoding": BOX | {"length": length}, "fitness": fitness}


def workbook(*pieces):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", "")
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.writelines(pieces)
    return packed.getvalue()


JOBS = {
    "nesting": (lambda: sphere_with(b'"initial": ' + b"[" * 40 + b"]" * 40), "32 levels"),
    "containers": (lambda: b"[%b[]]" % (b"[]," * 10**7), "1000000 lists and objects"),
    "keys": (lambda: sphere_with(b",".join(b'"%d":0' % n for n in range(10**6))), "50000"),
    "wrong items": (
        lambda: sphere_with(
            b'"encoding": {"type": "real", "high": 1, "low": [%b""]}' % (b'"",' * 10**7)
        ),
        "encoding.low",
    ),
    "genes": (lambda: {"fitness": {"type": "sphere", "dimensions": 10**9}}, "1000000"),
    "genes times population": (
        lambda: {
            "fitness": {"type": "sphere", "dimensions": 10**5},
            "algorithm": {"type": "generational", "population_size": 10**5},
        },
        "256 MB",
    ),
    "formula length": (lambda: formula("1+" * 10**7 + "x[0]"), "20,?000"),
    "formula depth": (lambda: formula("sin(" * 1000 + "x[0]" + ")" * 1000), "32"),
    "history": (lambda: SPHERE | {"stop": {"generations": 10**9}}, "50000000"),
    "runs": (lambda: SPHERE | {"runs": 10**9}, "100"),
}
FILES = {
    "unpacked size": ("table", lambda: workbook(*[b" " * 10**7] * 30), "256"),
    "a far cell": ("table", lambda: workbook(b'<c r="XFD1000000"><v>1</v></c>'), "10,?000,?000"),
    "rows": ("table", lambda: b"a,b\n" + b"1,2\n" * 3_000_000, "1,?000,?000"),
    "columns": ("table", lambda: b"1," * 3_000_000 + b"1\n", "20,?000"),
    "cities": (
        "tsplib",
        lambda: b"TYPE: TSP\nDIMENSION: 999999999\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n",
        "65,?535",
    ),
}


def assert_refused(answer, statuses, pattern):
    assert answer.status in statuses, answer.data[:300]
    assert re.search(pattern, answer.json()["detail"]), answer.json()["detail"]


@pytest.mark.parametrize("name", JOBS)
def test_a_job_past_a_limit_is_refused(capped, name):
    make, limit = JOBS[name]
    assert_refused(capped.request("POST", "/v1/jobs", make()), (400, 413, 422), limit)
    assert capped.get("/v1/jobs")["items"] == []


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(capped, name):
    file_format, make, limit = FILES[name]
    answer = capped.request("POST", f"/v1/datasets?format={file_format}", make())
    assert_refused(answer, (422,), limit)


@pytest.mark.parametrize(
    ("path", "limit"), [("/v1/jobs", "32000000"), ("/v1/datasets?format=table", "128000000")]
)
def test_a_large_body_is_refused_whether_or_not_it_states_its_size(capped, path, limit):
    stated = {"Content-Length": str(10**12), "Connection": "close"}
    assert_refused(capped.request("POST", path, b"", stated), (413,), limit)
    chunks = (b" " * 10**6 for _ in range(int(limit) // 10**6 + 1))
    assert_refused(urllib3.request("POST", capped.url + path, body=chunks), (413,), limit)


def test_a_project_has_limits_on_open_jobs_and_on_requests(deploy):
    api = deploy(workers=0, max_open_jobs=2, max_requests_per_second=10).api
    first, _ = api.submit(SPHERE), api.submit(external_job())
    assert_refused(api.request("POST", "/v1/jobs", SPHERE), (429,), "2 open jobs")
    first.post("cancel")
    api.submit(SPHERE)
    assert_refused(api.request("POST", f"{first.path}/resume"), (429,), "2 open jobs")

    answers = (api.request("GET", first.path) for _ in range(1000))
    refusal = next(answer for answer in answers if answer.status != 200)
    assert_refused(refusal, (429,), "10 requests a second")
    assert refusal.headers["Retry-After"] == "1"
    assert api.request("GET", "/healthz").status == 200
    eventually(lambda: api.request("GET", first.path).status == 200)
