"""`riskcore app`: the launcher."""

import os
import secrets
import socket
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.errors import InputError
from riskcore.ui.server.deployment import REACHED_AT, UNPROTECTED_FLAG, Deployment
from riskcore.version import __version__

_FIRST_PORT = 8501
_TEAM = "Serving a team"


def app(
    port: Annotated[
        int | None,
        Option(min=1, max=65535, help=f"Default: the first free one from {_FIRST_PORT}."),
    ] = None,
    workspace: options.Folder = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    token: Annotated[
        bool | None,
        Option(
            "--token/--no-token",
            help="Keep other accounts out with a secret. Default: yes, unless there is sign-in.",
            show_default=False,
        ),
    ] = None,
    address: Annotated[
        str, Option(help="The address to listen on.", rich_help_panel=_TEAM)
    ] = "127.0.0.1",
    host_name: Annotated[
        options.Repeated,
        Option(help="A further name to answer to. Repeatable.", rich_help_panel=_TEAM),
    ] = None,
    sign_in: Annotated[
        Path | None, Option(help="A TOML file that sets up sign-in.", rich_help_panel=_TEAM)
    ] = None,
    unprotected: Annotated[
        bool,
        Option(
            UNPROTECTED_FLAG,
            help="Serve beyond this computer with no sign-in. Others also need the link, or --no-token.",
            rich_help_panel=_TEAM,
        ),
    ] = False,
) -> None:
    """Start the app and open it in a browser. This is what riskcore does with no command."""
    from riskcore.cli.projects import workspace_in
    from riskcore.ui.server.token_files import Invitation, saved

    if token and sign_in:
        raise InputError("With --sign-in, the list of people decides who gets in. Drop --token.")
    folder = str(workspace_in(workspace).catalogue.folder)
    locked = token is not False and not sign_in
    secret = secrets.token_urlsafe() if locked else None
    sign_in_file = str(sign_in.absolute()) if sign_in else None
    deployment = Deployment(folder, sign_in_file, tuple(host_name or ()), unprotected, secret)
    deployment.check(address)
    host = REACHED_AT.get(address, address)
    for earlier in saved() if locked and not unprotected else ():
        same = replace(
            earlier, host=host, port=port or earlier.port, workspace=folder, version=__version__
        )
        if earlier == same and not _is_free(host, earlier.port) and earlier.is_answered():
            print("riskcore is already running, in another window.")
            earlier.present(browser=not no_browser)
            return
    port = _free_port(address, port)
    with ExitStack() as ending:
        if deployment.secret:
            invitation = Invitation(host, port, folder, __version__, deployment.secret)
            ending.callback(invitation.withdraw)
            threading.Thread(target=invitation.send, args=(not no_browser,), daemon=True).start()
        elif not no_browser:
            threading.Thread(target=_open_browser, args=(port,), daemon=True).start()
        _serve(deployment, address, port)


def _serve(deployment: Deployment, address: str, port: int) -> None:
    # Sign-in's cookies list a person's groups, and a few hundred of those pass the default of 8 KB.
    os.environ.setdefault("WEBSOCKETS_MAX_LINE_LENGTH", "32768")
    from streamlit.web import cli

    deployment.export()
    flags = [f"--server.address={address}", f"--server.port={port}"]
    flags += [f"--secrets.files={deployment.sign_in}"] if deployment.sign_in else []
    cli.main(["run", str(_app_file()), *flags], prog_name="riskcore")


def _free_port(address: str, port: int | None) -> int:
    ports = [port] if port else range(_FIRST_PORT, _FIRST_PORT + 100)
    if (free := next((each for each in ports if _is_free(address, each)), None)) is None:
        raise InputError(
            f"Port {ports[0]} is in use, or cannot be opened on {address}. Choose another with --port."
        )
    return free


def _app_file() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "_app" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def _is_free(address: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.create_server((address, port), family=family):
        return True
    return False


def _open_browser(port: int) -> None:
    for _ in range(300):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            webbrowser.open(f"http://localhost:{port}")
            return
        time.sleep(0.2)
