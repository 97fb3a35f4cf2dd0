"""Starting the page."""

import ipaddress
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike
from mmqscraft.web.guard import Guard
from mmqscraft.web.jobs import described_error
from mmqscraft.web.routes import Studio
from mmqscraft.web.store import Store, open_store

mimetypes.add_type('text/javascript', '.js')  # Windows' registry often has a type under which no module runs.


def serve(folder: PathLike, host: str, port: int, browser: bool) -> None:
    """Runs until Ctrl-C. Port 0 is any free one."""
    with _listener(host, port) as listener, open_store(folder) as store:
        address, port = listener.getsockname()[:2]
        name = f'[{address}]' if ':' in address else address
        token = None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(16)
        ending = f':{port}/?token={token}' if token else f':{port}/'
        everywhere = ipaddress.ip_address(address).is_unspecified
        url = f'http://{"localhost" if everywhere else name}{ending}'
        print(f'The page is at {url}')
        if everywhere:
            print(f'From other computers: http://{socket.gethostname()}{ending}')
        print(f'Results are kept in {store.folder}. Ctrl-C stops the page.', flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(build_app(store, name, token), log_level='warning', timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def build_app(store: Store, host: str, token: str | None) -> Starlette:
    """Without a token, only this computer's own names will do: another site could point its name at us."""
    studio = Studio(store)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await studio.close()

    hosts = ['*'] if token else [host, 'localhost']
    return Starlette(
        routes=list(studio.routes()),
        middleware=[Middleware(TrustedHostMiddleware, hosts, www_redirect=False), Middleware(Guard, token)],
        exception_handlers={UserError: _refusal, ClientDisconnect: lambda request, error: Response(status_code=400)},
        lifespan=lifespan,
    )


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, UserError)
    return JSONResponse(described_error(error), 422)


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ':' in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(
            f'{host}, port {port}: {reason(error).partition(" (")[0]}; choose a --host or --port'
        ) from error
