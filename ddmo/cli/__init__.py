"""The command line. Each module in `commands` registers its own commands on `app`."""

import io
import sys
import time

#: The time budget of `ddmo run` counts from here, before any library has loaded.
STARTED_AT = time.monotonic()


def main() -> None:
    from ddmo.cli.frame import execute

    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A legacy locale cannot spell every name, and the result still counts.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(execute(sys.argv[1:], STARTED_AT))
