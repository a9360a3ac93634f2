"""Handing a server's secret to the browser, in files that only this account can read.

Other accounts can list command lines, so the browser is given a file that leads on to the link.
"""

import json
import os
import secrets
import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import platformdirs

from riskcore.errors import InputError
from riskcore.formats.writing import make_folder, write_file
from riskcore.ui.server.token_guard import CHALLENGE, PARAMETER, PROOF, proof

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<title>Opening riskcore</title>
<p><a href="{link}">Open riskcore</a>
</html>
"""


def _folder() -> Path:
    """Not the workspace, which may be on a drive that others share."""
    return platformdirs.user_cache_path("riskcore", appauthor=False)


@dataclass(frozen=True)
class Invitation:
    """A running server's address and secret, by which its own user gets in."""

    host: str
    port: int
    workspace: str
    version: str
    secret: str = field(repr=False)

    @property
    def _link(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/?{PARAMETER}={self.secret}"

    @property
    def _page(self) -> Path:
        return _folder() / f"open-{self.port}.html"

    def is_answered(self) -> bool:
        """Whether the port is held by the server that has this secret, and not by someone else's."""
        challenge = secrets.token_hex()
        with (
            suppress(OSError, HTTPException),
            closing(HTTPConnection(self.host, self.port, timeout=5)) as server,
        ):
            server.request("HEAD", "/", headers={"Host": "127.0.0.1", CHALLENGE: challenge})
            return server.getresponse().getheader(PROOF) == proof(self.secret, challenge)
        return False

    def save(self) -> None:
        make_folder(_folder())
        write_file(self._page, _PAGE.format(link=self._link).encode())
        write_file(self._page.with_suffix(".json"), json.dumps(asdict(self)).encode())

    def withdraw(self) -> None:
        """A launcher that lost its port to another must leave that one's files."""
        if self in saved():
            self._page.unlink(missing_ok=True)
            self._page.with_suffix(".json").unlink(missing_ok=True)

    def send(self, browser: bool) -> None:
        """Waits as long as the server takes, because nobody can get in without this."""
        while not self.is_answered():
            time.sleep(0.2)
        try:
            self.save()
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
            os._exit(2)
        self.present(browser)

    def present(self, browser: bool) -> None:
        """Says how to get in. Only a terminal is shown the link, because other output may be a log."""
        lead = "If no browser shows the app, open" if browser else "To get in, open"
        print(f"{lead} this file:\n    {self._page}", flush=True)
        if sys.stdout.isatty():
            print(f"or copy this link, which is for you alone:\n    {self._link}", flush=True)
        if browser:
            webbrowser.open(self._page.as_uri())


def saved() -> Iterator[Invitation]:
    """This account's invitations. A server that was killed leaves its own behind."""
    for path in _folder().glob("open-*.json"):
        with suppress(OSError, ValueError, TypeError):
            yield Invitation(**json.loads(path.read_bytes()))
