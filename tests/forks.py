"""Real processes that start at once, as copies of one that has imported OpenMMLab, which takes many seconds."""

import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

lazy import torch

from tests.helpers import PROJECT, free_port

CONTEXT = multiprocessing.get_context('forkserver')
CONTEXT.set_forkserver_preload(['mmqscraft.registry', 'tests.forks'])


def _script(arguments, env, cwd, log):
    with open(log, 'a') as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.environ.update(env)
    os.chdir(cwd)
    torch.set_num_threads(1)
    sys.argv = [str(argument) for argument in arguments]
    runpy.run_path(sys.argv[0], run_name='__main__')


def forked(script, *arguments, status=0, envs=({},), cwd=PROJECT):
    """Runs one of the project's scripts with each of `envs`, side by side, and returns what they printed."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, 'log')
        command = PROJECT / script, *arguments
        processes = [CONTEXT.Process(target=_script, args=(command, env, cwd, log)) for env in envs]
        for process in processes:
            process.start()
        for process in processes:
            process.join(600)
            process.kill()
        output = log.read_text()
    assert [process.exitcode for process in processes] == [status] * len(envs), output[-6000:]
    return output


def on_two_ranks(script, *arguments):
    """As `tools/launch.sh 2` would."""
    shared = free_port()
    shared |= dict(MASTER_ADDR='127.0.0.1', MASTER_PORT=shared['PORT'], WORLD_SIZE='2')
    envs = [shared | dict(RANK=rank, LOCAL_RANK=rank) for rank in '01']
    return forked(script, *arguments, '--launcher', 'pytorch', envs=envs)
