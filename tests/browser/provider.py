"""A minimal OpenID Connect provider, which believes whatever address is typed."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import NAMESPACE_OID, uuid5

from joserfc import jwt
from joserfc.jwk import RSAKey


class Provider(ThreadingHTTPServer):
    def __init__(self, groups=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.grants = {}
        self.groups = [str(uuid5(NAMESPACE_OID, str(number))) for number in range(groups)]
        self.key = RSAKey.generate_key(2048, {"kid": "test"})
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def settings(self, port, allowed):
        return f"""
            [auth]
            redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
            cookie_secret = "{"test" * 10}"
            client_id = "riskcore"
            client_secret = "test"
            server_metadata_url = "{self.url}/metadata"
            [riskcore]
            allowed = {json.dumps(allowed)}
        """


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        path = urlsplit(self.path).path
        if path == "/metadata":
            endpoints = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self._reply({"issuer": url} | {name: url + end for name, end in endpoints.items()})
        elif path == "/keys":
            self._reply({"keys": [self.server.key.as_dict(private=False)]})
        else:
            self._reply(
                "<form method=post><label>E-mail <input name=email></label><button>Continue</button></form>"
            )

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            claims = {
                "iss": self.server.url,
                "aud": "riskcore",
                "iat": int(time.time()),
                "exp": int(time.time()) + 3600,
            }
            token = jwt.encode(
                {"alg": "RS256", "kid": "test"},
                claims | self.server.grants.pop(form["code"]),
                self.server.key,
            )
            self._reply({"access_token": "test", "token_type": "Bearer", "id_token": token})
            return
        asked = dict(parse_qsl(urlsplit(self.path).query))
        self.server.grants[asked["nonce"]] = {
            "sub": form["email"],
            "email": form["email"],
            "groups": self.server.groups,
            "nonce": asked["nonce"],
        }
        self.send_response(303)
        self.send_header(
            "Location",
            f"{asked['redirect_uri']}?{urlencode({'code': asked['nonce'], 'state': asked['state']})}",
        )
        self.end_headers()

    def _reply(self, content):
        self.send_response(200)
        self.send_header(
            "Content-Type", "text/html" if isinstance(content, str) else "application/json"
        )
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass
