"""The torch work of a process that must not import torch: `python -m siamese_surf.model.child JOB ...`.

A failure that the user can act on is the last line of standard error, with its own exit status.
"""

import subprocess
import sys
from pathlib import Path

from siamese_surf.errors import SiameseSurfError
from siamese_surf.progress import warn

USER_ERROR = 3
# The embedding job says READY. Then each request is a count and that many squares, and each reply their vectors.
READY = b"ready"
COUNT_BYTES = 4


def child_command(job: str, *arguments: object) -> list[str]:
    # -P keeps modules in the working folder from being imported.
    return [sys.executable, "-P", "-m", "siamese_surf.model.child", job, *map(str, arguments)]


def run_child(job: str, *arguments: object) -> None:
    result = subprocess.run(child_command(job, *arguments), capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[-1]
        raise SiameseSurfError(cause if result.returncode == USER_ERROR else f"the {job} failed: {cause}")


def main(job: str, *arguments: str) -> int:
    from importlib import import_module

    try:
        if job == "export":
            checkpoint, out, precision = arguments
            import_module("siamese_surf.model.export").export_checkpoint(
                Path(checkpoint), Path(out), precision == "int8"
            )
        else:
            checkpoint, device = arguments
            import_module("siamese_surf.model.worker").serve(Path(checkpoint), device)
    except (SiameseSurfError, OSError) as error:
        warn(str(error))
        return USER_ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
