"""Keeps other sites, and other computers that lack the token, away from the page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = frozendict(
    {
        'Content-Security-Policy': (
            "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        ),
        'Cross-Origin-Resource-Policy': 'same-origin',
        'X-Content-Type-Options': 'nosniff',
        'Referrer-Policy': 'same-origin',
    }
)
_ASKING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>mmqscraft</title>
<h1>mmqscraft</h1><p>The token is at the end of the address that <code>mmqscraft web</code> printed.</p>
<form action="/"><label>Token <input name="token" required autofocus></label> <button>Open</button></form></html>"""


class Guard:
    """With a `token`, a browser gives it once in the address, and then in a cookie."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message['type'] == 'http.response.start':
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault('Cache-Control', 'no-store')  # A deleted result must not live on in a cache.
            await send(message)

        response = self._intercept(Request(scope)) if scope['type'] == 'http' else None
        await (response or self.app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        if _is_from_elsewhere(request):
            return PlainTextResponse('Requests from other sites are refused', 403)
        if self.token is None:
            return None
        cookie = f'mmqscraft-{request.url.port}'  # All of a host's ports share its cookies.
        if self._is_token(request.query_params.get('token', '')):
            response = RedirectResponse('/', 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite='lax')
            return response
        return None if self._is_token(request.cookies.get(cookie, '')) else HTMLResponse(_ASKING, 401)

    def _is_token(self, given: str) -> bool:
        return self.token is not None and secrets.compare_digest(given.strip().encode(), self.token.encode())


def _is_from_elsewhere(request: Request) -> bool:
    """Another site may link to the page, and no more."""
    headers = request.headers
    if 'origin' in headers and headers['origin'].partition('://')[2] != headers.get('host'):
        return True
    is_link = request.method == 'GET' and request.scope['path'] == '/' and headers.get('sec-fetch-dest') == 'document'
    return headers.get('sec-fetch-site', 'none') not in ('same-origin', 'none') and not is_link
