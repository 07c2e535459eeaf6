"""Lets a request through only from a page of our own, in a browser that was given the token."""

import secrets
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coverslip.core.field import VIDEO_SUFFIXES
from coverslip.images import slide

LOOPBACK = "127.0.0.1"
MAX_SLIDE_MB, MAX_PHOTOGRAPH_MB, MAX_EDIT_MB = 50_000, 500, 50
# These may be as large as a slide. MIRAX keeps its pixels in .dat files.
LARGE_SUFFIXES = tuple(sorted({*slide.SUFFIXES, *slide.TIFF_SUFFIXES, *VIDEO_SUFFIXES, ".zip", ".dat"}))
_HEADERS = {
    b"content-security-policy": b"default-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    b"cross-origin-resource-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",  # nothing of a patient's is left in the browser's folders
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    port: int
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, send_guarded)

    def _answer(self, request: Request) -> Response | None:
        """None where the application is to answer."""
        host, cookie = request.headers.get("host"), f"coverslip-{self.port}"
        if host not in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            return _refusal(403, "That is not this server's address.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "Another site may not use this server.")
        if request.method == "GET" and self._is_token(request.query_params.get("token", "")):
            moved = RedirectResponse("/", 303)  # so that the token leaves the address bar
            moved.set_cookie(cookie, self.token, httponly=True, samesite="strict")
            return moved
        if not self._is_token(
            request.cookies.get(cookie) or request.headers.get("authorization", "").removeprefix("Bearer ")
        ):
            return _refusal(401, "Open the whole address that `coverslip serve` printed. It changes at each start.")
        limit = _megabytes_allowed(request)
        if "transfer-encoding" in request.headers:
            return _refusal(411, "A request must state its length.")
        if int(request.headers.get("content-length", 0)) > limit * 1e6:
            return _refusal(413, f"That is over the limit of {limit:,} MB.")
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())


def _megabytes_allowed(request: Request) -> int:
    if request.method != "PUT":
        return MAX_EDIT_MB
    return MAX_SLIDE_MB if request.query_params.get("file", "").lower().endswith(LARGE_SUFFIXES) else MAX_PHOTOGRAPH_MB


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
