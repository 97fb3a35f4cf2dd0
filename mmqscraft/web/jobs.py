"""Slow work as the page sees it: its place in the queue, its progress, and what went wrong."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from mmqscraft.errors import UserError, reason
from mmqscraft.web.worker import Worker

LEAST_TO_TELL = 3  # Items of a step that must be done before its time left is told.


class Job:
    """One call to a worker. `then` gets the job if that succeeds."""

    def __init__(self, worker: Worker, name: str, *call: Any, then: Callable[[Job], None] = lambda job: None) -> None:
        self.worker = worker
        self.name = name
        self.stage = 0  # From 1: the photo, the driver, and the frames. Each may have several steps.
        self.step: str | None = None  # While it waits its turn.
        self.starts: dict[str, float] = {}  # Of each step so far.
        self.done = 0
        self.total = 0
        self.first_done = 0.0
        self.frame = b''
        self.frames = 0
        self.notes: list[str] = []
        self.error: UserError | None = None
        self.task = asyncio.create_task(self._run(call, then))

    @property
    def seconds(self) -> dict[str, float]:
        ends = [*self.starts.values(), time.monotonic()][1:]
        return {step: round(end - start, 1) for (step, start), end in zip(self.starts.items(), ends, strict=True)}

    def described(self) -> dict[str, Any]:
        left = None
        if self.done >= LEAST_TO_TELL:  # The first item is left out of the pace: it waits for the step to get going.
            left = (time.monotonic() - self.first_done) / (self.done - 1) * (self.total - self.done)
        return {
            'name': self.name,
            'stage': self.stage,
            'step': self.step,
            'done': self.done,
            'total': self.total,
            'left': left,
            'frames': self.frames,
            'ended': self.task.done(),
            'error': self.error and described_error(self.error),
        }

    async def cancel(self) -> None:
        if not self.task.cancelling():
            self.task.cancel()
        await asyncio.wait([self.task])

    async def _run(self, call: tuple[Any, ...], then: Callable[[Job], None]) -> None:
        try:
            await self.worker.call(*call, listener=self._hear)
            then(self)
        except UserError as error:
            self.error = error
        except OSError as error:
            self.error = UserError(f'{error.filename}: cannot be written: {reason(error)}')

    def _hear(self, *event: Any) -> None:
        match event:
            case 'progress', step, done, total:
                self.starts.setdefault(step, time.monotonic())
                self.step = step
                self.done = done
                self.total = total
                if done <= 1:
                    self.first_done = time.monotonic()
            case 'stage', stage:
                self.stage = stage
            case 'frame', jpeg:
                self.frame = jpeg
                self.frames += 1
            case 'note', text:
                self.notes.append(without_checksums(text))


class LiveJob(Job):
    """Answers each of the camera's pictures with a frame, in order."""

    def __init__(self, worker: Worker, *call: Any) -> None:
        super().__init__(worker, 'live', *call)
        self.waiting: deque[asyncio.Future[tuple[bytes, bool]]] = deque()

    async def answer(self, seconds: float, jpeg: bytes) -> tuple[bytes, bool] | None:
        """The frame and whether anyone is seen, or None if it is not running."""
        if self.step != 'Live' or self.task.done() or self.task.cancelling():
            return None
        answer = asyncio.get_running_loop().create_future()
        self.waiting.append(answer)
        self.worker.send('give', (seconds, jpeg))
        await asyncio.wait([answer, self.task], return_when=asyncio.FIRST_COMPLETED)
        return answer.result() if answer.done() else None

    def _hear(self, *event: Any) -> None:
        match event:
            case 'answer', jpeg, seen:
                self.waiting.popleft().set_result((jpeg, seen))
            case _:
                super()._hear(*event)


def described_error(error: UserError) -> dict[str, str | None]:
    return {'field': error.argument, 'message': without_checksums(str(error))}


def without_checksums(message: str) -> str:
    """A message names an upload as the user did."""
    return re.sub(r'\b[0-9a-f]{16}[/\\]', '', message)
