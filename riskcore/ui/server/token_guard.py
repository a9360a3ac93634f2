"""Keeping other accounts out: the server answers only a browser that has shown its secret."""

import hmac
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

PARAMETER = "token"
CHALLENGE = "riskcore-challenge"
PROOF = "riskcore-proof"
_COOKIE_SECONDS = 30 * 24 * 3600  # it outlasts the browser, and is void once the server ends
_LOCKED = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>riskcore is locked</title>
<main style="font: 1.1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 15vh auto; padding: 1rem">
<h1>riskcore is locked</h1>
<p>It opens only for the person who started it, so that others on this computer cannot see their patients.
<p><b>To get in, start riskcore again</b>, the way you usually do.
It opens your own projects in a new tab, or says how to.
<p>If that tab opens in another browser, or not at all, copy the link from the window in which riskcore is running.
</main>
</html>
"""


def proof(secret: str, challenge: str) -> str:
    """Shows that a server has the secret, and does not give it away."""
    return hmac.new(secret.encode(), challenge.encode(), "sha256").hexdigest()


class TokenGuard:
    """Exchanges the secret in a link for a cookie, and refuses every request without that."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app = app
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        # A browser keeps cookies by host alone, so two servers must not share a name.
        cookie = f"riskcore-{request.url.port}"
        known = self._is_secret(request.cookies.get(cookie))
        if request.scope["type"] == "websocket":
            # It would also send the cookie for a page from another account's port.
            own_page = urlsplit(request.headers.get("origin", "")).netloc == request.url.netloc
            return self._app if known and own_page else WebSocketClose(1008)
        given = request.query_params.get(PARAMETER)
        if known and given is None:
            return self._app
        if not (known or self._is_secret(given)):
            return self._refusal(request)
        onward = RedirectResponse(request.url.remove_query_params(PARAMETER), 303)
        # A strict cookie would be held back here, because the visit began on a file: page.
        onward.set_cookie(cookie, self._secret, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return onward

    def _is_secret(self, text: str | None) -> bool:
        return hmac.compare_digest((text or "").encode(), self._secret.encode())

    def _refusal(self, request: HTTPConnection) -> Response:
        headers = {"Cache-Control": "no-store"}
        if request.url.hostname == "localhost" and request.scope["server"][0] == "127.0.0.1":
            # A bookmark or a typed address. The launcher's cookie is under the other name.
            return RedirectResponse(request.url.replace(hostname="127.0.0.1"), 307, headers)
        if challenge := request.headers.get(CHALLENGE):
            headers[PROOF] = proof(self._secret, challenge)
        return HTMLResponse(_LOCKED, 403, headers)
