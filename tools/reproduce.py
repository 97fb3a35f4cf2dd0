"""The same as `mmqscraft reproduce`."""

import sys

from mmqscraft.cli import main

if __name__ == '__main__':
    sys.exit(main(['reproduce', *sys.argv[1:]]))
