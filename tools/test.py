"""The same as `mmqscraft test`, with the flags of mmagic's tools/test.py."""

import sys

from mmqscraft.cli import main

if __name__ == '__main__':
    sys.exit(main(['test', *sys.argv[1:]]))
