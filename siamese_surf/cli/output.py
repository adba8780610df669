"""Printing results, whatever the files are called."""

import json
import re
import sys
from typing import Any

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_json(value: dict[str, Any]) -> None:
    """Plain ASCII, in which even a name that is not valid text comes back exactly."""
    print(json.dumps(value))


def print_text(*lines: str) -> None:
    """What the terminal cannot show, or would obey, is printed as an escape."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        harmless = CONTROL_CHARACTER.sub(lambda found: ascii(found[0])[1:-1], line)
        print(harmless.encode(encoding, "backslashreplace").decode(encoding))
