"""The fitness protocol's request and reply bodies."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from pydantic_core import from_json, to_json

from genepool.black_box.paths import search
from genepool.black_box.replies import MissingFitnessError, Reply, no_score, read_reply, read_step
from genepool.black_box.secrets import Redactor
from genepool.black_box.settings import Http, fill_template


class UnreadableReplyError(Exception):
    pass


class Messages:
    def __init__(self, settings: Http, job_id: str, objectives: int) -> None:
        self._settings, self._job_id, self._objectives = settings, job_id, objectives
        self.redactor = Redactor(settings.url, settings.headers)
        self._path = settings.fitness_path

    def request(self, candidates: Mapping[str, bytes]) -> bytes:
        """Return the body for candidates given as JSON text by id."""
        listed = [{"id": name, "x": orjson.Fragment(x)} for name, x in candidates.items()]
        if self._settings.batch_size > 1:
            return orjson.dumps({"job_id": self._job_id, "candidates": listed})
        if self._settings.body is None:
            return orjson.dumps({"job_id": self._job_id} | listed[0])
        [x] = candidates.values()
        return to_json(fill_template(self._settings.body, orjson.loads(x)))

    def replies(self, answer: Any, ids: list[str]) -> list[Reply]:
        if self._settings.batch_size == 1:
            return [self._reply(answer)]
        replies, missing = [], []
        for result in _in_order(answer, ids):
            try:
                replies.append(self._reply(result))
            except MissingFitnessError as error:
                missing.append(error)
                replies.append(no_score(f"In its part of the reply, {error}"))
        if len(missing) == len(ids):
            raise missing[0]
        return replies

    def progress(self, body: bytes) -> tuple[float, float] | None:
        """Return the step and the score in a 202's body, which may hold anything else instead."""
        with suppress(ValueError, MissingFitnessError):
            answer = from_json(body.decode("utf-8-sig"))
            if isinstance(answer, dict) and self._settings.batch_size == 1:
                step, reply = read_step(answer.get("step"), self._objectives), self._reply(answer)
                if isinstance(score := reply.outcome.fitness, float):
                    return step, score
        return None

    def _reply(self, answer: Any) -> Reply:
        if self._path is None:
            return read_reply(answer, self._objectives, self.redactor.clean_json)
        if (found := search(self._path, answer)) is not None:
            return read_reply(found, self._objectives, self.redactor.clean_json)
        if isinstance(answer, dict) and answer.get("error"):
            return read_reply(answer, self._objectives, self.redactor.clean_json)
        raise MissingFitnessError(f"there is no fitness at {self._settings.fitness_path}")


def _in_order(answer: Any, ids: list[str]) -> list[Any]:
    results = answer.get("results") if isinstance(answer, dict) else None
    if not isinstance(results, list):
        raise UnreadableReplyError("it has no list of `results`")
    named = [each.get("id") if isinstance(each, dict) else None for each in results]
    if results and all(isinstance(name, str) for name in named):
        by_id = dict(zip(named, results, strict=True))
        if len(by_id) < len(results) or not by_id.keys() <= set(ids):
            raise UnreadableReplyError("an id is repeated, or was not in the request")
        return [by_id.get(name, {}) for name in ids]
    if len(results) != len(ids):
        raise UnreadableReplyError(f"it has {len(results)} results for {len(ids)} candidates")
    if any(name not in (None, expected) for name, expected in zip(named, ids, strict=True)):
        raise UnreadableReplyError("only some results have an id, and they are out of order")
    return results
