"""This process's resident memory, on Linux."""

import re
from pathlib import Path


class Growth:
    """Measures from its making."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
        self._before = _status_mib("VmRSS")

    def peak_mib(self) -> float:
        return _status_mib("VmHWM") - self._before


def _status_mib(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024
