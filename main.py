"""Starts Countwise from a checkout or a bundle."""

import sys

from gui.command_line import main

if __name__ == "__main__":
    sys.exit(main())
