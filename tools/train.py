"""The same as `mmqscraft train`, with the flags of mmagic's tools/train.py."""

import sys

from mmqscraft.cli import main

if __name__ == '__main__':
    sys.exit(main(['train', *sys.argv[1:]]))
