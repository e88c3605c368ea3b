"""API keys. Only a hash is stored; a key has too much entropy to need a slow one."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, select

from genepool.store.tables import api_keys

KeyRow: TypeAlias = Row[*tuple[Any, ...]]

DEFAULT_PROJECT = "default"
CACHE_SECONDS = 0.5
"""How long an API process may go on with the keys that it last read."""


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create_key(connection: Connection, name: str, project: str, *, read_only: bool) -> str:
    identifier = secrets.token_hex(4)
    key = f"gp_{identifier}_{secrets.token_hex(24)}"
    row = {"id": identifier, "digest": digest(key), "name": name, "project": project}
    connection.execute(api_keys.insert(), row | {"read_only": read_only, "created_at": time.time()})
    return key


def list_keys(connection: Connection) -> Sequence[KeyRow]:
    return connection.execute(select(api_keys).order_by(api_keys.c.created_at)).all()


def revoke_key(connection: Connection, identifier: str) -> bool:
    revoke = api_keys.update().where(api_keys.c.id == identifier).values(revoked_at=time.time())
    return connection.execute(revoke).rowcount > 0
