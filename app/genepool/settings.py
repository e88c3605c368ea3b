"""The service's configuration, read from `GENEPOOL_*` environment variables."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GENEPOOL_",
        env_ignore_empty=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    database_url: str = Field("sqlite:///genepool.db", pattern="^(sqlite|postgres)", repr=False)
    """A SQLite or PostgreSQL URL."""
    broker_url: str | None = Field(None, pattern="^rediss?://", repr=False)
    """A Redis URL. With one, Celery workers run the jobs."""
    allowed_targets: Names | None = None
    """The hosts and CIDR ranges that workers may call besides public addresses."""
    lease_seconds: float = Field(15, ge=0.5)
    """How long a silent worker keeps a run."""
    slice_seconds: float = Field(1, gt=0)
    """How long a run works between checkpoints."""
    cors_origins: Names = []
    """The origins whose pages may call the API."""
    retention_days: float | None = Field(None, gt=0)
    """Delete jobs this long after they end. By default nothing is deleted."""
    max_body_bytes: int = Field(32_000_000, ge=1)
    """The largest JSON request."""
    max_dataset_bytes: int = Field(128_000_000, ge=1)
    """The largest uploaded file."""
    max_open_jobs: int = Field(10_000, ge=1)
    """The most jobs that a project can have queued, running or paused."""
    max_requests_per_second: float = Field(5_000, gt=0)
    """The most requests by one project to one API process."""
