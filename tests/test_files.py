import signal
import sys

from mmqscraft.files import replacing
from tests.helpers import run

KILLED = """
import os, signal
from mmqscraft.files import replacing
with replacing('out.txt') as draft:
    draft.write_text('Half')
    os.kill(os.getpid(), signal.SIGKILL)
"""
WHOLE = "from mmqscraft.files import write_bytes; write_bytes('other.txt', b'Whole')"


def test_a_killed_runs_draft_is_cleared_by_the_next_and_a_live_runs_is_not(tmp_path):
    with replacing(tmp_path / 'live.txt') as draft:
        draft.write_text('Still at work')
        run(sys.executable, '-c', KILLED, cwd=tmp_path, status=-signal.SIGKILL)
        assert len([*tmp_path.glob('.partial-*/out.txt')]) == 1
        run(sys.executable, '-c', WHOLE, cwd=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        'live.txt': 'Still at work',
        'other.txt': 'Whole',
    }
