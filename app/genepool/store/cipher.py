"""Encrypts secrets for the database, with Fernet, under a key that is kept outside it."""

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from platformdirs import user_state_path
from sqlalchemy import make_url

from genepool.settings import SHORTEST_KEY, ServiceSettings

_KEY_FILE = "genepool.key"


class Cipher:
    def __init__(self, key: str) -> None:
        def derive(purpose: bytes) -> bytes:
            return HKDF(SHA256(), length=32, salt=None, info=purpose).derive(key.encode())

        self.key = key
        self._fernet = Fernet(base64.urlsafe_b64encode(derive(b"encryption")))
        self._digest_key = derive(b"digests")
        self.fingerprint = derive(b"fingerprint").hex()[:16]

    def encrypt(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def decrypt(self, token: str) -> str | None:
        """Return None for what another key has encrypted."""
        try:
            return self._fernet.decrypt(token).decode()
        except InvalidToken:
            return None

    def digest(self, text: str) -> str:
        """Return a hash against which nobody without the key can try passwords."""
        return f"{self.fingerprint}:{hmac.digest(self._digest_key, text.encode(), 'sha256').hex()}"


class KeyFileError(Exception):
    pass


def load_cipher(settings: ServiceSettings) -> Cipher:
    """Use the key in the settings, or else that in the key file, which is made if it is missing."""
    if settings.secret_key:
        return Cipher(settings.secret_key)
    file = key_file(settings)
    try:
        if not file.exists():
            _create(file)
        key = file.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "It is not UTF-8 text")
        raise KeyFileError(f"Cannot use the key file {file}: {reason}") from None
    if len(key) < SHORTEST_KEY:
        raise KeyFileError(f"The key in {file} has fewer than {SHORTEST_KEY} characters")
    return Cipher(key)


def key_file(settings: ServiceSettings) -> Path:
    if settings.secret_key_file:
        return settings.secret_key_file
    if settings.database_url.startswith("sqlite"):
        # That folder is known to be writable and to last, which a container's home is not.
        return Path(make_url(settings.database_url).database or "").absolute().with_name(_KEY_FILE)
    return user_state_path("genepool") / _KEY_FILE


def _create(file: Path) -> None:
    """The file appears whole, and of processes that start together the first one's stays."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:  # for its owner alone
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, file)
