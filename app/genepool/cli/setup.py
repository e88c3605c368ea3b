"""Opens the settings and the database, or says plainly why not."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError

from genepool.cli.terminal import Exit, refuse
from genepool.settings import ServiceSettings
from genepool.store import shared_key
from genepool.store.cipher import Cipher, KeyFileError, key_file, load_cipher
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
            migrate(database, lambda: _cipher(settings))
            return database
        except (SQLAlchemyError, OSError, ValueError, NewerSchemaError) as error:
            if not (outlast_outage and isinstance(error, OUTAGES)):
                message = f"Cannot open the database: {getattr(error, 'orig', error)}"
                refuse(Exit.FAILED, *message.expandtabs(2).splitlines())
            log_outage(error)
            time.sleep(1)


@contextmanager
def shared_cipher(settings: ServiceSettings, database: Database) -> Iterator[Cipher]:
    """Give the cipher of a command that runs the service, unless the others have another key."""
    cipher = _cipher(settings)
    source = "GENEPOOL_SECRET_KEY" if settings.secret_key else key_file(settings)
    mismatch = (
        f"The secret key in {source} is not that of the other processes on this database."
        " Set GENEPOOL_SECRET_KEY to their key, which may be in their key file"
    )

    def give_way() -> None:
        structlog.get_logger().error("stopping", reason=mismatch)
        os.kill(os.getpid(), signal.SIGTERM)

    try:
        shared_key.adopt(database, cipher.fingerprint)
    except shared_key.KeyMismatchError:
        refuse(Exit.FAILED, mismatch)
    except OUTAGES as error:
        refuse(Exit.FAILED, f"Cannot open the database: {getattr(error, 'orig', error)}")
    with shared_key.defending(database, cipher.fingerprint, give_way):
        yield cipher


def _cipher(settings: ServiceSettings) -> Cipher:
    try:
        return load_cipher(settings)
    except KeyFileError as error:
        refuse(Exit.FAILED, f"{error}. Set GENEPOOL_SECRET_KEY or GENEPOOL_SECRET_KEY_FILE")
