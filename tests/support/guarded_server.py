"""An MCP server on loopback that wants a bearer token, and the OAuth server that issues them."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from .notes_server import answer


def consent(url):
    """Opens a sign-in's address as a browser would, and gives the address that it is sent back to."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc)) as connection:
        connection.request("GET", f"{address.path}?{address.query}")
        return connection.getresponse().headers["Location"]


class GuardedServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.access_tokens, self.refresh_tokens, self.issued = set(), set(), []
        self.codes, self.headers_seen = {}, []
        self.registers_clients, self.consents, self.moved_to, self.client_secret = True, True, None, None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def metadata(self):
        endpoints = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
        endpoints |= {"registration": "register"} if self.registers_clients else {}
        return {
            "issuer": self.origin,
            **{f"{name}_endpoint": f"{self.origin}/{path}" for name, path in endpoints.items()},
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
        }

    def tokens_for(self, form):
        """Codes and refresh tokens work once."""
        if form.get("client_secret") != self.client_secret:
            return None
        if form["grant_type"] == "refresh_token":
            if form["refresh_token"] not in self.refresh_tokens:
                return None
            self.refresh_tokens.remove(form["refresh_token"])
        else:
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            if self.codes.pop(form["code"], None) != (proof.decode().rstrip("="), form["redirect_uri"]):
                return None
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access_tokens.add(access)
        self.refresh_tokens.add(refresh)
        self.issued += [access, refresh]
        return {"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        if address.path.startswith("/.well-known/oauth-protected-resource"):
            self.reply(200, {"resource": server.url, "authorization_servers": [server.origin]})
        elif address.path == "/.well-known/oauth-authorization-server":
            self.reply(200, server.metadata())
        elif address.path == "/authorize":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            server.codes[code] = asked["code_challenge"], asked["redirect_uri"]
            outcome = {"code": code} if server.consents else {"error": "access_denied"}
            self.reply(
                302, Location=f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
            )
        else:
            self.reply(405 if address.path == "/mcp" else 404)

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        server.headers_seen.append(self.headers)
        if self.path == "/register":
            self.reply(201, json.loads(body) | {"client_id": "made-up", "token_endpoint_auth_method": "none"})
        elif self.path == "/token":
            tokens = server.tokens_for(dict(parse_qsl(body)))
            self.reply(*(200, tokens) if tokens else (400, {"error": "invalid_grant"}))
        elif self.path == "/revoke":
            server.refresh_tokens.discard(dict(parse_qsl(body))["token"])
            self.reply(200)
        elif server.moved_to:
            self.reply(307, Location=server.moved_to)
        elif self.path != "/mcp":
            self.reply(404)
        elif self.headers.get("Authorization", "").removeprefix("Bearer ") not in server.access_tokens:
            self.reply(401, **{"WWW-Authenticate": "Bearer"})
        else:
            self.serve_mcp(json.loads(body))

    def serve_mcp(self, request):
        if "id" not in request:
            return self.reply(202)
        if request["method"] == "tools/call":
            result = {"content": [{"type": "text", "text": f"You sent {self.headers['Authorization']}"}]}
        else:
            result = answer(request["method"], request.get("params") or {})
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Not found"}}
        return self.reply(200, {"jsonrpc": "2.0", "id": request["id"], **reply})

    def reply(self, status, body=None, **headers):
        content = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
