"""The two ways in which a worker process is woken: by a local socket, or by Celery."""
