"""How much memory this process has needed."""

import re
import sys
from pathlib import Path


def peak_memory() -> float | None:
    """In GB, where the system tells."""
    if sys.platform == "linux":
        # `getrusage` would start from the peak of the process that spawned this one.
        found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        if found:
            return int(found[1]) * 1024 / 1e9
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
