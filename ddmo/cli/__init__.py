"""The command line. Each module in `commands` registers its own commands on `app`."""

import io
import sys
import time

from ddmo.collector import collecting_seldom

#: The time budget of `ddmo run` counts from here, before any library has loaded.
STARTED_AT = time.monotonic()


@collecting_seldom()
def main() -> None:
    from ddmo.cli.frame import execute

    # A legacy locale cannot spell every name, and the result still counts.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(execute(sys.argv[1:], STARTED_AT))
