"""The `tarn` command: hands over to the native program that the wheel carries.

The wheel also installs this file as a script. As that, it starts without importing NumPy.
"""

import importlib.util
import os
import signal
import sys


def main() -> None:
    package = importlib.util.find_spec("tarn")
    if package is None or package.origin is None:
        sys.exit("tarn: the package tarn-engine is not installed")
    program = os.path.join(os.path.dirname(package.origin), "_native", "tarn")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    try:
        os.execv(program, ["tarn", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"tarn: cannot start {program}: {error.strerror}")


if __name__ == "__main__":
    main()
