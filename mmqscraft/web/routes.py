"""What each address does. Nothing slow runs in this process."""

import asyncio
import json
import secrets
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from mmqscraft.errors import UserError, reason
from mmqscraft.web.jobs import Job, LiveJob
from mmqscraft.web.recipes import Recipe, Sitter, Sitting, Sketch, parsed
from mmqscraft.web.store import ANIMATION, DOWNLOADS, DRIVER, POSTER, Result, Store
from mmqscraft.web.worker import Worker
lazy from mmqscraft.apis.previews import INPUT_SUFFIXES, VIDEO_SUFFIXES

STATIC = Path(__file__).with_name('static')
MAX_VIDEO_BYTES = 4 * 10**9
MAX_FILE_BYTES = 500 * 10**6
MAX_REQUEST_BYTES = 2 * 10**6  # Of a recipe, or of one of the camera's pictures.
QUESTIONS = ('people', 'timing', 'stickman')
AVATAR = 'avatar'  # The job that prepares a photo before it is asked for.


class Studio:
    """Renders run one at a time. Quick checks wait neither for those, nor for a video to be converted."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.checks = Worker('mmqscraft.web.checks', store.uploads)
        self.converter = Worker('mmqscraft.web.checks', store.uploads)
        self.renders = Worker('mmqscraft.web.renders', store.uploads)
        self.jobs: dict[str, Job] = {}  # The last of each result, and each Live's, in the order of the queue.

    def routes(self) -> Iterator[BaseRoute]:
        upload = '/api/uploads/{checksum}/{name}'
        yield Route('/api/uploads', self.add_upload, methods=['POST'])
        for method, path, endpoint in (
            ('POST', '/api/wake', self.wake),
            ('GET', f'{upload}/video', self.uploaded_video),
            ('GET', f'{upload}/preview.mp4', self.converted_video),
            ('GET', f'{upload}/preview.jpg', self.converted_photo),
            ('GET', f'{upload}/{{question}}', self.look_at_upload),
            ('POST', '/api/avatars', self.prepare_early),
            ('GET', '/api/actions', self.actions),
            ('GET', '/api/poses', self.poses),
            ('POST', '/api/motions', self.make_motion),
            ('GET', '/api/results', self.list_results),
            ('POST', '/api/results', self.add_result),
            ('DELETE', '/api/results/{id}', self.delete_result),
            ('POST', '/api/results/{id}/uploads', self.restore_uploads),
            ('POST', '/api/results/{id}/{name}', self.make_download),
            ('GET', '/api/results/{id}/{name}', self.result_file),
            ('POST', '/api/live', self.start_live),
            ('POST', '/api/live/{id}', self.mirror),
            ('GET', '/api/jobs', self.list_jobs),
            ('GET', '/api/jobs/{id}/frame', self.latest_frame),
            ('DELETE', '/api/jobs/{id}', self.cancel),
        ):
            yield Route(path, endpoint, methods=[method], max_body_size=MAX_REQUEST_BYTES)
        yield Mount('/', StaticFiles(directory=STATIC, html=True))

    async def close(self) -> None:
        for job in self.jobs.values():
            job.task.cancel()
        for worker in (self.checks, self.converter, self.renders):
            worker.stop()
        await asyncio.gather(*(job.task for job in self.jobs.values()), return_exceptions=True)

    async def wake(self, request: Request) -> Response:
        """Loads the workers and the detector while the user looks for a photo."""
        self.renders.start()
        await self.checks.call('wake')
        return Response(status_code=204)

    async def add_upload(self, request: Request) -> Response:
        name = request.query_params.get('name', '')
        suffix = Path(name).suffix.lower()
        if suffix not in INPUT_SUFFIXES:
            raise UserError(f'{name}: not a picture, a video, a drawing, or a file of poses')
        if 'content-length' not in request.headers or 'transfer-encoding' in request.headers:
            raise HTTPException(411)
        limit = MAX_VIDEO_BYTES if suffix in VIDEO_SUFFIXES else MAX_FILE_BYTES
        if int(request.headers['content-length']) > limit:
            raise UserError(f'{name}: larger than the limit of {limit // 10**6} MB')
        try:
            return JSONResponse(await self.store.receive(name, request.stream()))
        except OSError as error:
            raise UserError(f'{name}: cannot be stored: {reason(error)}') from error

    async def uploaded_video(self, request: Request) -> Response:
        """Players go by a file's content. This type only keeps a browser from showing it as a page."""
        return FileResponse(self.store.upload_path(self._upload(request)), media_type='video/mp4')

    async def converted_video(self, request: Request) -> Response:
        upload = self._upload(request)
        out = self.store.upload_path(upload).with_name('.preview.mp4')
        if not out.exists():
            await _while_wanted(request, self.converter.call('preview_driver', upload, out))
        return FileResponse(out)

    async def converted_photo(self, request: Request) -> Response:
        upload = self._upload(request)
        out = self.store.upload_path(upload).with_name('.preview.jpg')
        if not out.exists():
            await self.checks.call('preview_photo', upload, out)
        return FileResponse(out)

    async def look_at_upload(self, request: Request) -> Response:
        upload = self._upload(request)
        self.store.upload_path(upload)
        if request.path_params['question'] not in QUESTIONS:
            raise HTTPException(404)
        return JSONResponse(await self.checks.call(request.path_params['question'], upload))

    async def prepare_early(self, request: Request) -> Response:
        """Makes the avatar while the user chooses the rest, unless there is work that was asked for."""
        sitting = await _body(request, Sitting)
        self.store.check_uploads(sitting)
        if all(job.task.done() or job.name == AVATAR for job in self.jobs.values()):
            if (earlier := self.jobs.get(AVATAR)) and earlier.step is None:
                earlier.task.cancel()
            self._enqueue(AVATAR, Job(self.renders, AVATAR, 'prepare', sitting))
        return Response(status_code=204)

    async def actions(self, request: Request) -> Response:
        return JSONResponse(await self.checks.call('actions'))

    async def poses(self, request: Request) -> Response:
        return JSONResponse(await self.checks.call('poses'))

    async def make_motion(self, request: Request) -> Response:
        sketch = await _body(request, Sketch)
        self.store.check_uploads(sketch)
        upload = f'{secrets.token_hex(8)}/motion.json'
        return JSONResponse({'driver': upload, **await self.checks.call('motion', sketch, upload)})

    async def list_results(self, request: Request) -> Response:
        results = sorted(self.store.results.values(), key=lambda result: result.created, reverse=True)
        return JSONResponse([self.store.described(result) for result in results])

    async def add_result(self, request: Request) -> Response:
        result = self.store.begin(await _body(request, Recipe))

        def finish(job: Job) -> None:
            result.steps = job.seconds
            result.notes = job.notes
            self.store.finish(result)

        self._enqueue(result.id, Job(self.renders, ANIMATION, 'animate', result.recipe, result.id, then=finish))
        return JSONResponse(result.id)

    async def delete_result(self, request: Request) -> Response:
        result = self._result(request)
        del self.store.results[result.id]
        if job := self.jobs.pop(result.id, None):
            await job.cancel()
        self.store.erase(result)
        return Response(status_code=204)

    async def restore_uploads(self, request: Request) -> Response:
        self.store.restore_uploads(self._result(request))
        return Response(status_code=204)

    async def make_download(self, request: Request) -> Response:
        result = self._result(request)
        out = self._file(result, request, DOWNLOADS)
        if (job := self.jobs.get(result.id)) and not job.task.done():
            raise UserError(f'{job.name} is still being made; wait for it, or cancel it')
        if not out.exists():
            self.store.restore_uploads(result)
            self._enqueue(result.id, Job(self.renders, out.name, 'export', result.recipe, out))
        return Response(status_code=204)

    async def result_file(self, request: Request) -> Response:
        path = self._file(self._result(request), request, (*DOWNLOADS, DRIVER, POSTER))
        if not path.is_file():
            raise HTTPException(404)
        return FileResponse(path)

    async def start_live(self, request: Request) -> Response:
        sitter = await _body(request, Sitter)
        self.store.check_uploads(sitter)
        name = secrets.token_hex(8)
        self._enqueue(name, LiveJob(self.renders, 'live', sitter))
        return JSONResponse(name)

    async def mirror(self, request: Request) -> Response:
        job = self._job(request)
        milliseconds = request.query_params.get('ms', '')
        if not (isinstance(job, LiveJob) and milliseconds.isdecimal()):
            raise HTTPException(400)
        answer = await job.answer(float(milliseconds) / 1000, await request.body())
        if answer is None:
            raise job.error or UserError('Live has stopped')
        jpeg, seen = answer
        return Response(jpeg, media_type='image/jpeg', headers={'Person-Seen': 'yes' if seen else 'no'})

    async def list_jobs(self, request: Request) -> Response:
        """Pages ask for it often, and for the results only when it shows that they have changed."""
        jobs = {}
        ahead: list[str] = []
        for name, job in self.jobs.items():
            jobs[name] = job.described() | {'ahead': ahead.copy()}
            if not job.task.done():
                ahead.append(job.name)
        return JSONResponse({'jobs': jobs, 'results': len(self.store.results)})

    async def latest_frame(self, request: Request) -> Response:
        return Response(self._job(request).frame, media_type='image/jpeg')

    async def cancel(self, request: Request) -> Response:
        """A result whose animation was never made goes with its job."""
        job = self._job(request)
        if job.name == ANIMATION and not self.store.home(self._result(request)).exists():
            return await self.delete_result(request)
        del self.jobs[request.path_params['id']]
        await job.cancel()
        return Response(status_code=204)

    def _enqueue(self, name: str, job: Job) -> None:
        self.jobs.pop(name, None)
        self.jobs[name] = job

    def _upload(self, request: Request) -> str:
        return '{checksum}/{name}'.format_map(request.path_params)

    def _result(self, request: Request) -> Result:
        return _named(self.store.results, request)

    def _job(self, request: Request) -> Job:
        return _named(self.jobs, request)

    def _file(self, result: Result, request: Request, names: tuple[str, ...]) -> Path:
        if request.path_params['name'] not in names:
            raise HTTPException(404)
        return self.store.home(result) / request.path_params['name']


def _named[T](things: dict[str, T], request: Request) -> T:
    if request.path_params['id'] not in things:
        raise HTTPException(404, 'It is no longer here')
    return things[request.path_params['id']]


async def _body[T](request: Request, kind: type[T]) -> T:
    try:
        value = await request.json()
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # Python reads more than it could send back.
    except (ValueError, RecursionError) as error:
        raise UserError('the request: not JSON') from error
    return parsed(kind, value)


async def _while_wanted(request: Request, work: Coroutine[Any, Any, object]) -> None:
    """Stops the work if the browser gives up on the request."""
    task = asyncio.create_task(work)
    while not task.done():
        await asyncio.wait([task], timeout=0.5)
        if await request.is_disconnected():
            task.cancel()
            raise ClientDisconnect
    task.result()
