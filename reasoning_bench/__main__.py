"""The entry point. It imports the rest only once Ctrl-C can be answered without a traceback."""

import signal
import sys


def main() -> None:
    # A scheduler's SIGTERM ends a run as Ctrl-C does. A shell may have told us to ignore SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        from reasoning_bench.cli.main import main as run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
