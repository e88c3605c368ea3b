"""Opens the settings and the database, or says plainly why not."""

import time
from typing import NoReturn

import typer
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError

from genepool.settings import ServiceSettings
from genepool.store.database import OUTAGES, Database, log_outage
from genepool.store.schema import NewerSchemaError, migrate
from genepool_worker.addresses import AddressRules


def quit_with(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


def load_settings() -> ServiceSettings:
    try:
        settings = ServiceSettings()
        AddressRules.allowing(settings.allowed_targets or ())
    except ValidationError as errors:
        error = errors.errors()[0]
        quit_with(f"GENEPOOL_{str(error['loc'][0]).upper()}: {error['msg']}")
    except ValueError as error:
        quit_with(f"GENEPOOL_ALLOWED_TARGETS: {error}")
    return settings


def migrated_database(settings: ServiceSettings, *, outlast_outage: bool = False) -> Database:
    while True:
        try:
            database = Database(settings.database_url)
            migrate(database)
            return database
        except (SQLAlchemyError, OSError, ValueError, NewerSchemaError) as error:
            if not (outlast_outage and isinstance(error, OUTAGES)):
                quit_with(f"Cannot open the database: {getattr(error, 'orig', error)}")
            log_outage(error)
            time.sleep(1)
