"""A process that runs one module's functions, one call at a time, so that neither a crash nor Cancel hurts the page."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from mmqscraft.errors import UserError, is_out_of_memory, reason

GRACE = 2  # Seconds that a cancelled call has to stop by itself. After that it is killed, and what it kept is lost.
type Listener = Callable[..., None]  # Gets the kind of an event, and its values.


class Worker:
    """Its functions take a `Link` first. It starts at the first call, and again after a crash."""

    def __init__(self, module: str, folder: Path) -> None:
        self.module = module
        self.folder = folder
        self.process: multiprocessing.process.BaseProcess | None = None
        self.turn = asyncio.Lock()

    def start(self) -> None:
        if self.process is not None and self.process.is_alive():
            return
        context = multiprocessing.get_context('spawn')
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(self.module, self.folder, theirs), daemon=True)
        self.process.start()
        theirs.close()
        self.events: asyncio.Queue[tuple[Any, ...]] = asyncio.Queue()
        threading.Thread(target=_relay, args=(self.pipe, self.events, asyncio.get_running_loop()), daemon=True).start()

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()

    async def call(self, function: str, *arguments: object, listener: Listener = lambda *event: None) -> Any:
        """Waits its turn, and gives what the function returns. Cancelling it stops the function."""
        async with self.turn:
            self.start()
            events = self.events
            self.send('call', function, arguments)
            listener('progress', 'Starting', 0, 0)
            try:
                return await self._outcome(events, listener)
            except asyncio.CancelledError:
                self.send('cancel')
                try:
                    with suppress(UserError):
                        await asyncio.wait_for(self._outcome(events, listener), GRACE)
                except TimeoutError:
                    self.stop()
                raise

    def send(self, *message: object) -> None:
        with suppress(OSError):  # A crash is reported to the call.
            self.pipe.send(message)

    async def _outcome(self, events: asyncio.Queue[tuple[Any, ...]], listener: Listener) -> Any:
        while True:
            match await events.get():
                case 'returned', value:
                    return value
                case 'raised', error:
                    raise error
                case ('ended',):
                    self.stop()
                    raise UserError(
                        'the work stopped suddenly, perhaps for lack of memory; try again, or a smaller size'
                    )
                case event:
                    listener(*event)


def _relay(pipe: Connection, events: asyncio.Queue[tuple[Any, ...]], loop: asyncio.AbstractEventLoop) -> None:
    with suppress(RuntimeError):  # The server has stopped.
        with suppress(EOFError, OSError):
            while True:
                loop.call_soon_threadsafe(events.put_nowait, pipe.recv())
        loop.call_soon_threadsafe(events.put_nowait, ('ended',))


class Link(logging.Handler):
    """A call's side of the pipe. Warnings that are logged meanwhile go to the page."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(logging.WARNING)
        self.pipe = pipe
        self.sending = threading.Lock()
        self.cancelled = False
        self.notes: list[str] = []
        self.inbox: SimpleQueue[Any] = SimpleQueue()  # What the server sends to this call, and None on Cancel.

    def send(self, *event: object) -> None:
        with self.sending:
            self.pipe.send(event)

    def progress(self, label: str, done: int = 0, total: int = 0) -> None:
        if self.cancelled:
            raise UserError('cancelled')
        self.send('progress', label, done, total)

    def emit(self, record: logging.LogRecord) -> None:
        self.note(record.getMessage())

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.send('note', text)


def _work(module: str, folder: Path, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this.
    calls: SimpleQueue[tuple[Link, str, tuple[object, ...]]] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    functions = import_module(module)
    os.chdir(folder)
    while True:
        link, function, arguments = calls.get()
        logging.getLogger('mmqscraft').handlers = [link]
        try:
            link.send('returned', getattr(functions, function)(link, *arguments))
        except UserError as error:
            link.send('raised', error)
        except Exception as error:
            logging.getLogger().exception('%s failed', function)
            told = 'out of memory; a smaller size needs less' if is_out_of_memory(error) else reason(error)
            link.send('raised', UserError(f'{told} (the terminal has the details)'))


def _listen(pipe: Connection, calls: SimpleQueue[tuple[Link, str, tuple[object, ...]]]) -> None:
    link = Link(pipe)
    with suppress(EOFError, OSError):
        while True:
            match pipe.recv():
                case 'call', function, arguments:
                    link = Link(pipe)
                    calls.put((link, function, arguments))
                case 'give', value:
                    link.inbox.put(value)
                case ('cancel',):
                    link.cancelled = True
                    link.inbox.put(None)
    os._exit(0)  # The server is gone.
