"""`siamese-surf serve`"""

import argparse
from importlib.util import find_spec

from siamese_surf.cli.options import add_index_option
from siamese_surf.errors import SiameseSurfError

DEFAULT_PORT = 8765
HIGHEST_PORT = 65535


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_index_option(parser)
    parser.add_argument(
        "--port", type=_port, default=DEFAULT_PORT, metavar="N", help="0 picks a free one (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SiameseSurfError('serve needs the extra "web": pip install "siamese-surf[web]"')
    from siamese_surf.index import Index
    from siamese_surf.web.server import serve

    serve(Index(arguments.index), arguments.port)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to {HIGHEST_PORT}")
    return int(text)
