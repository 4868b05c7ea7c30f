"""Issue, recognise and revoke the tokens that open a server."""

import secrets
from dataclasses import dataclass
from hashlib import sha256

from episodestore.basics import arguments
from episodestore.basics.times import now
from episodestore.core import Core
from episodestore.errors import NotFoundError
from episodestore.storage import tokens
from episodestore.storage.tokens import Token


@dataclass(frozen=True)
class Grant:
    """What a token allows. With no user it is an operator's, and each request names one."""

    user_id: str | None
    read_only: bool = False


class Keyring:
    """The file's lasting tokens, and those that end with this process."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._fresh: dict[bytes, Grant] = {}

    def fresh(self, user_id: str) -> str:
        secret = _new_secret()
        self._fresh[_digest(secret)] = Grant(user_id)
        return secret

    def issue(self, grant: Grant, label: str | None = None) -> tuple[str, Token]:
        """Returns the secret, which is kept nowhere, and what is known of it from now on."""
        secret, label = _new_secret(), arguments.optional_text(label, "label")
        token = Token(secrets.token_hex(4), grant.user_id, grant.read_only, label, now())
        with self._core.database.writing() as db:
            tokens.add(db, _digest(secret), token)
        return secret, token

    def lasting(self) -> list[Token]:
        with self._core.database.reading() as db:
            return tokens.listed(db)

    def revoke(self, token_id: str) -> None:
        with self._core.database.writing() as db:
            if not tokens.delete(db, arguments.identifier(token_id, "the id")):
                raise NotFoundError("no token has this id: see `episode-store token list`")

    def grant_of(self, secret: str) -> Grant | None:
        """Asks the file each time, so that revoking takes effect at once."""
        if grant := self._fresh.get(digest := _digest(secret)):
            return grant
        with self._core.database.reading() as db:
            token = tokens.find(db, digest)
        return Grant(token.user_id, token.read_only) if token else None


def _new_secret() -> str:
    return f"epst_{secrets.token_hex(24)}"  # by its prefix, redaction knows one that is printed


def _digest(secret: str) -> bytes:
    """A secret is 192 random bits, so a salt or a slow hash would add nothing."""
    return sha256(secret.encode()).digest()
