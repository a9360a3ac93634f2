"""How the server was asked to run. The launcher passes it on in one environment variable."""

import ipaddress
import json
import os
import secrets
import sys
import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from riskcore.errors import InputError

UNPROTECTED_FLAG = "--let-anyone-on-the-network-see-patients"
# A secret never goes to "localhost": that may mean ::1, where another account can take the same port.
REACHED_AT = {"localhost": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
_VARIABLE = "RISKCORE_DEPLOYMENT"
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_PROVIDER_KEYS = (
    "redirect_uri",
    "cookie_secret",
    "client_id",
    "client_secret",
    "server_metadata_url",
)


@dataclass(frozen=True)
class Deployment:
    """Where the server keeps its projects, and whom it lets in."""

    workspace: str | None = None
    sign_in: str | None = None  # the path of the sign-in file
    host_names: tuple[str, ...] = ()
    unprotected: bool = False
    secret: str | None = field(default=None, repr=False)  # that a browser must show
    launched: bool = True  # if not, the server itself hands the secret over

    @classmethod
    def current(cls) -> "Deployment":
        """A server that `streamlit run` started is locked too, unless its script was given --no-token."""
        if _VARIABLE not in os.environ:
            secret = None if "--no-token" in sys.argv else secrets.token_urlsafe()
            cls(secret=secret, launched=False).export()
        return cls(**json.loads(os.environ[_VARIABLE]))

    def export(self) -> None:
        """Passes it on to the server, through the environment."""
        os.environ[_VARIABLE] = json.dumps(asdict(self))

    @property
    def folder(self) -> Path | None:
        return Path(self.workspace) if self.workspace else None

    @property
    def hosts(self) -> list[str]:
        """The names that the server answers to."""
        hosts = [*_LOOPBACK, *self.host_names]
        if self.sign_in and (public := urlsplit(self._sign_in_file()[0]["redirect_uri"]).hostname):
            hosts.append(public)
        return hosts

    def allows(self, email: str) -> bool:
        """Whether someone may use the server. The file is read each time, so a removal counts at once."""
        return any(
            email == entry or (entry.startswith("@") and email.endswith(entry))
            for entry in self._sign_in_file()[1]
        )

    def check(self, address: str | None) -> None:
        """Refuses a faulty sign-in file, and serving others without one."""
        if self.sign_in:
            self._sign_in_file()
        elif not self.unprotected and (self.host_names or not _is_loopback(address)):
            raise InputError(
                "Serving beyond this computer would let anyone on the network see the patients. "
                f"Set up sign-in with --sign-in FILE, or pass {UNPROTECTED_FLAG}."
            )

    def _sign_in_file(self) -> tuple[dict[str, str], list[str]]:
        try:
            content = tomllib.loads(Path(str(self.sign_in)).read_text("utf-8-sig"))
            provider = {key: content["auth"][key] for key in _PROVIDER_KEYS}
            allowed = content["riskcore"]["allowed"]
        except KeyError as error:
            raise InputError(f"The sign-in file lacks {error}. See docs/deployment.md.") from None
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"The sign-in file “{self.sign_in}” cannot be read as TOML. See docs/deployment.md."
            ) from None
        if not isinstance(allowed, list):
            raise InputError("In the sign-in file, allowed must be a list of e-mail addresses.")
        return provider, [str(entry).strip().lower() for entry in allowed]


def _is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False
