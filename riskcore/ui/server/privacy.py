"""What keeps the server private: who may connect, what pages may fetch, and what is logged."""

import hmac
import logging
import os
import secrets
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util

from riskcore.errors import InputError
from riskcore.ui.server.deployment import REACHED_AT, Deployment
from riskcore.ui.server.token_files import Invitation
from riskcore.ui.server.token_guard import TokenGuard
from riskcore.version import __version__
from riskcore.workspace.catalogue import default_folder
from riskcore.workspace.project import Project

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' data: blob:; script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; "
        "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_SECRET = secrets.token_bytes(32)
_OFFERED: dict[str, Project] = {}  # by tag, each as its user sees it


def download_tag(cookies: Mapping[str, str], project: Project) -> str:
    """Goes in a download's name, and ties its address to one sign-in and one project."""
    _OFFERED[tag := _tag(cookies, project)] = project
    return tag


def _tag(cookies: Mapping[str, str], project: Project) -> str:
    signed_in = sorted(each for each in cookies.items() if each[0].startswith("_streamlit_user"))
    return hmac.new(_SECRET, repr([project.id, signed_in]).encode(), "sha256").hexdigest()[:12]


def _may_fetch(cookies: Mapping[str, str], name: str) -> bool:
    """Asked at each request, so that the end of a share, or of a place on the list, counts at once."""
    for tag, project in list(_OFFERED.items()):
        if f"-{tag}." in name and tag == _tag(cookies, project):
            with suppress(InputError), project.open():
                return Deployment.current().allows(project.catalogue.user or "")
    return False


class _Guard:
    """Adds the headers. With sign-in, a download goes only to whom it was made for, while they have its project."""

    def __init__(self, app: ASGIApp, sign_in: bool) -> None:
        self._app = app
        self._sign_in = sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def checked(message: Message) -> None:
            nonlocal refused
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if name := headers.get("content-disposition"):
                    headers["Cache-Control"] = "no-store"
                    if self._sign_in:
                        cookies = HTTPConnection(scope).cookies
                        refused = not await run_in_threadpool(_may_fetch, cookies, name)
                if refused:
                    refusal = PlainTextResponse("This download is not yours.", 403)
                    await refusal(scope, receive, send)
            if not refused:
                await send(message)

        await self._app(scope, receive, checked)


def middleware() -> list[Middleware]:
    """The checks that stand before every route."""
    deployment = Deployment.current()
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=deployment.hosts, www_redirect=False),
        Middleware(_Guard, sign_in=bool(deployment.sign_in)),
        *([Middleware(TokenGuard, secret=deployment.secret)] if deployment.secret else []),
    ]


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    address = st.get_option("server.address")
    port = st.get_option("server.port")
    deployment = Deployment.current()
    try:
        deployment.check(address)
    except InputError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(2)
    # On meeting a foreign origin, Streamlit would ask the internet for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    keep_values_out_of_logs()
    shown = "localhost" if address in ("0.0.0.0", "::", "::1") else address
    print(f"riskcore is at http://{shown}:{port}  (Ctrl+C stops it)", flush=True)
    with ExitStack() as ending:
        if deployment.secret and not deployment.launched:
            host, folder = REACHED_AT.get(address, address), str(default_folder())
            invitation = Invitation(host, port, folder, __version__, deployment.secret)
            ending.callback(invitation.withdraw)
            threading.Thread(target=invitation.send, args=(False,), daemon=True).start()
        yield


def keep_values_out_of_logs() -> None:
    """Logs only an exception's type and place, because its message may quote a patient's value."""
    make_record = logging.getLogRecordFactory()

    def without_message(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        raised = record.exc_info and record.exc_info[1]
        error = record.msg if isinstance(record.msg, BaseException) else raised
        if isinstance(error, BaseException):
            frames = "".join(traceback.format_tb(error.__traceback__))
            record.msg = "%s in:\n%s"
            record.args = (type(error).__name__, frames)
            record.exc_info = None
        return record

    logging.setLogRecordFactory(without_message)
