"""The Celery application, through which the API wakes workers on other machines."""

import os
import ssl
import time

import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from genepool.store.jobs import Queue

WAKE_TASK = "genepool.wake"

MOST_MESSAGES = 100
"""A longer backlog would wake nobody more: each worker that takes one works until none is due."""

_QUIET_SECONDS = 1.0

log = structlog.get_logger()


class CeleryNotifier:
    """A message names no job and carries no data. It only says that its queue has work."""

    def __init__(self, url: str) -> None:
        # Celery would put these, which are meant for some other application, before our settings.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self.celery = Celery("genepool", broker=url, set_as_current=False)
        if url.startswith("rediss:"):  # kombu verifies nothing by default. The URL overrides this.
            self.celery.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        # With Celery's defaults, a restart of Redis can leave a worker alive but deaf.
        self.celery.conf.update(
            task_ignore_result=True,
            task_acks_late=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                "ack_emulation": False,  # the sweeper, not the broker, recovers lost messages
                "max_retries": 0,
                "socket_timeout": 2,
                "socket_connect_timeout": 2,
                "socket_keepalive": True,
            },
        )
        # The two libraries spell a URL's options differently, so only kombu reads them.
        tls = self.celery.connection_for_write().ssl if url.startswith("rediss:") else {}
        self._redis = Redis.from_url(
            url.partition("?")[0], socket_timeout=2, socket_connect_timeout=2, retry=None, **tls
        )
        self._quiet_until = 0.0

    def notify(self, queue: Queue, times: int = 1) -> None:
        if time.monotonic() < self._quiet_until:
            return  # a broker that hangs must not slow every request
        try:
            for _ in range(min(times, MOST_MESSAGES - self._redis.llen(queue))):
                self.celery.send_task(WAKE_TASK, queue=queue, ignore_result=True)
        except (OperationalError, RedisError) as error:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            log.warning("the broker is unreachable", error=str(error)[:200])

    def is_reachable(self) -> bool:
        return self.backlog("compute") is not None

    def backlog(self, queue: Queue) -> int | None:
        """Return how many messages wait, or None if the broker is down."""
        try:
            return self._redis.llen(queue)
        except RedisError:
            return None
