"""The servers that benchmarks run beside Genepool: a fitness endpoint, and a bare status route."""

import asyncio
import itertools
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import orjson
import urllib3
import uvicorn
import uvloop
from aiohttp import web
from fastapi import FastAPI, Response
from sqlalchemy import bindparam, create_engine, select

from genepool.answers import Status
from genepool.store.tables import jobs
from tests.support.api import eventually
from tests.support.servers import free_port


@contextmanager
def started(*arguments: str) -> Iterator[str]:
    """Run one of this module's servers as a process, and give its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers() -> bool:
        with suppress(urllib3.exceptions.HTTPError):
            return bool(urllib3.request("GET", f"{url}/busy", retries=False))
        return False

    with subprocess.Popen([sys.executable, "-m", __name__, str(port), *arguments]) as process:
        try:
            eventually(answers)
            yield url
        finally:
            process.kill()


async def serve_endpoint(port: int) -> None:
    """Score a sphere after the path's latency. `/busy` gives the seconds worked meanwhile."""
    latencies = {
        "/instant": itertools.repeat(0.0),
        "/quick": itertools.repeat(0.01),
        "/even": itertools.repeat(0.2),
        "/uneven": itertools.cycle([0.05] * 9 + [1.0]),
        "/slow": itertools.repeat(1.0),
    }
    busy = 0.0

    async def handle(request: web.BaseRequest) -> web.Response:
        nonlocal busy
        if request.path == "/busy":
            worked, busy = busy, 0.0
            return web.json_response(worked)
        body = orjson.loads(await request.read())
        if latency := next(latencies[request.path]):
            busy += latency
            await asyncio.sleep(latency)
        scores = [sum(v * v for v in each["x"]) for each in body.get("candidates", [body])]
        return web.Response(
            body=orjson.dumps({"results": scores} if "candidates" in body else scores[0])
        )

    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
    await asyncio.Event().wait()


def serve_bare_status(port: int, url: str) -> None:
    app, engine = FastAPI(), create_engine(url, pool_size=16, isolation_level="AUTOCOMMIT")
    query = select(*(jobs.c[name] for name in Status.model_fields)).where(
        jobs.c.id == bindparam("id")
    )

    @app.get("/v1/jobs/{id}")
    def status(id: str) -> Response:
        with engine.connect() as connection:
            row = connection.execute(query, {"id": id}).one()
        return Response(
            orjson.dumps(row._asdict(), option=orjson.OPT_NON_STR_KEYS),
            media_type="application/json",
        )

    uvicorn.run(app, port=port, log_level="error", access_log=False)


if __name__ == "__main__":
    port, role, *rest = sys.argv[1:]
    if role == "endpoint":
        uvloop.run(serve_endpoint(int(port)))
    else:
        serve_bare_status(int(port), *rest)
