"""Jobs, in a real worker process."""

import asyncio

import pytest

from mmqscraft.web.jobs import Job
from mmqscraft.web.worker import Worker


@pytest.fixture
def run(tmp_path):
    worker = Worker('tests.web.chores', tmp_path)
    yield lambda story: asyncio.run(asyncio.wait_for(story(worker), 120))
    worker.stop()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_a_crash_is_told_and_the_next_job_runs(run):
    async def story(worker):
        crashing, following = Job(worker, 'first', 'crash'), Job(worker, 'second', 'pid')
        await following.task
        assert 'stopped suddenly' in crashing.described()['error']['message']
        assert following.error is None

    run(story)


def test_errors_and_warnings_name_the_field_and_the_file_as_the_user_did(run):
    async def story(worker):
        job = Job(worker, 'job', 'refuse')
        await job.task
        assert job.described()['error'] == dict(field='photo', message='me.jpg: nobody')
        assert job.notes == ['me.jpg: dark']

    run(story)


@pytest.mark.parametrize(('chore', 'survives'), [('count', True), ('hang', False)])
def test_cancel_lets_the_queue_move_on_and_kills_only_a_worker_that_does_not_stop(run, chore, survives):
    async def story(worker):
        before = await worker.call('pid')
        finished = []
        running = Job(worker, 'first', chore, then=finished.append)
        waiting = Job(worker, 'second', 'pid', then=finished.append)
        await until(lambda: running.step == 'Counting')
        assert waiting.step is None
        await running.cancel()
        await waiting.task
        assert finished == [waiting]
        assert (await worker.call('pid') == before) == survives

    run(story)


def test_the_time_left_follows_the_pace(run):
    async def story(worker):
        job = Job(worker, 'job', 'count')
        assert job.described()['left'] is None
        await until(lambda: job.done > 30)
        assert job.described()['left'] > 150  # Nearly 30,000 sleeps of 10 ms are left.
        await job.cancel()

    run(story)
