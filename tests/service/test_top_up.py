import asyncio
from unittest.mock import AsyncMock, Mock

import orjson
import pytest

from genepool.api.routes.exchange import Ask, ask
from genepool.jobs import exchange
from genepool.spec.definition import Job
from tests.support.jobs import external_job


@pytest.mark.parametrize(
    ("algorithm", "asynchronous", "runs", "handed_out"),
    [
        ("generational", True, 1, 2),
        ("generational", False, 1, 1),
        ("simple", True, 1, 1),
        ("simple", True, 2, 2),
    ],
)
def test_an_ask_waits_for_more_only_if_more_can_come_without_a_tell(
    monkeypatch, algorithm, asynchronous, runs, handed_out
):
    definition = external_job(asynchronous=asynchronous) | {"algorithm": {"type": algorithm}}
    caller = Mock(watcher=AsyncMock())
    caller.service.spec.return_value = Job.model_validate(definition)
    job = Mock(status="running", run_count=runs)
    monkeypatch.setattr(exchange, "ask", lambda *_: exchange.Handout(job, [{}], True))
    request = Mock(is_disconnected=AsyncMock(return_value=False))
    answer = asyncio.run(ask(caller, request, "job", Ask(count=2)))
    assert len(orjson.loads(answer.body)["candidates"]) == handed_out
