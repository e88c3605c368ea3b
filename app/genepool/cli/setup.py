"""Opens the settings and the database, or says plainly why not."""

import time

from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError

from genepool.cli.terminal import Exit, refuse
from genepool.settings import ServiceSettings
from genepool.store.database import OUTAGES, Database, log_outage
from genepool.store.schema import NewerSchemaError, migrate
from genepool_worker.addresses import AddressRules


def load_settings() -> ServiceSettings:
    try:
        settings = ServiceSettings()
        AddressRules.allowing(settings.allowed_targets or ())
    except ValidationError as errors:
        error = errors.errors()[0]
        refuse(Exit.FAILED, f"GENEPOOL_{str(error['loc'][0]).upper()}: {error['msg']}")
    except ValueError as error:
        refuse(Exit.FAILED, f"GENEPOOL_ALLOWED_TARGETS: {error}")
    return settings


def migrated_database(settings: ServiceSettings, *, outlast_outage: bool = False) -> Database:
    while True:
        try:
            database = Database(settings.database_url)
            migrate(database)
            return database
        except (SQLAlchemyError, OSError, ValueError, NewerSchemaError) as error:
            if not (outlast_outage and isinstance(error, OUTAGES)):
                message = f"Cannot open the database: {getattr(error, 'orig', error)}"
                refuse(Exit.FAILED, *message.expandtabs(2).splitlines())
            log_outage(error)
            time.sleep(1)
