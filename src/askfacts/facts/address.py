"""Where a memory is: a file, or a MongoDB address, whose secrets are never shown."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from askfacts.facts.errors import InputError

PASSWORD_VARIABLE = "ASKFACTS_PASSWORD"
_DEFAULT_DATABASE = "askfacts"
# `Path` makes one slash of two, and a one-letter scheme is a Windows drive.
_LIKE_ADDRESS = r"(?:mongodb(?:\+srv)?:/|[a-z][a-z0-9+.-]+://|[a-z][a-z0-9+.-]+:/[^/]*:.*@)"
_HOST = r"(?:[\w.%-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_ADDRESS = re.compile(
    rf"(?P<scheme>mongodb(?:\+srv)?)://?(?:(?P<user>[^@/?:]+)(?::(?P<password>[^@/?:]*))?@)?"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^@/?]*))?(?:\?(?P<options>[^@]*))?",
    re.IGNORECASE,
)
_DATABASE = re.compile(r"[\w-]{1,38}")
_SYSTEM_DATABASES = ("admin", "config", "local")


class Address:
    """Shown as its hosts and database alone, since options may hold secrets too."""

    def __init__(self, text: str) -> None:
        # No message quotes the text: in a malformed one, any part might be the password.
        if not (parts := _ADDRESS.fullmatch(text)):
            raise InputError(
                "the memory's address cannot be read; write it as "
                "mongodb://USER:PASSWORD@HOST:PORT/DATABASE, and in a password put "
                "%40 for @, %3A for :, %2F for /, %3F for ? and %25 for %"
            )
        self.database = unquote(parts["database"] or _DEFAULT_DATABASE)
        if not _DATABASE.fullmatch(self.database) or self.database.lower() in _SYSTEM_DATABASES:
            raise InputError(
                "the address must end with a database for the memory alone, as in /askfacts; "
                "use up to 38 letters, digits, - and _, and not admin, config or local"
            )
        self._parts = parts.groupdict("")
        self._shown = f"{parts['scheme'].lower()}://{parts['hosts']}/{self.database}"

    def __str__(self) -> str:
        return self._shown

    def __repr__(self) -> str:
        return f"Address({self._shown!r})"

    def revealed(self) -> str:
        """The whole of it, for the driver. A user with no password has the environment's."""
        parts = self._parts
        password = parts["password"] or quote(os.environ.get(PASSWORD_VARIABLE, ""), safe="")
        login = parts["user"] and f"{parts['user']}{password and ':'}{password}@"
        options = parts["options"] and f"?{parts['options']}"
        return f"{parts['scheme'].lower()}://{login}{parts['hosts']}/{parts['database']}{options}"


def is_address(text: str) -> bool:
    """Also true of one that is misspelt, which must not be quoted as a file's name would be."""
    return re.match(_LIKE_ADDRESS, text.lstrip(), re.IGNORECASE) is not None


def located(place: str | os.PathLike[str] | Address) -> Path | Address:
    if isinstance(place, Address):
        return place
    text = os.fspath(place)
    return Address(text.strip()) if is_address(text) else Path(text).expanduser()


def without_secrets(message: str) -> str:
    """For a message that may quote an address which was given in the wrong place."""
    return re.sub(
        r"((?i:mongodb(?:\+srv)?):/++)(?!USER:PASSWORD@)(?:.*@|\S*\?\S*)\S*", r"\1…", message
    )
