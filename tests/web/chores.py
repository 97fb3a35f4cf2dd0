"""Functions for a worker to run."""

import logging
import os
import signal
import time

from mmqscraft.errors import UserError, blaming


def pid(link):
    return os.getpid()


def crash(link):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(link):
    logging.getLogger('mmqscraft.chores').warning('0123456789abcdef/me.jpg: dark')
    with blaming('photo'):
        raise UserError('0123456789abcdef/me.jpg: nobody')


def count(link):
    for done in range(30_000):
        link.progress('Counting', done, 30_000)
        time.sleep(0.01)


def hang(link):
    link.progress('Counting')
    time.sleep(300)
