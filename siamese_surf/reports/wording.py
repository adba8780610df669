"""Results in words, the same in the terminal and on a page."""

BYTE_UNITS = {"GB": 10**9, "MB": 10**6, "KB": 10**3}


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def byte_size(count: int) -> str:
    for unit, size in BYTE_UNITS.items():
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return counted(count, "byte")
