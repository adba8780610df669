"""The Python API and the server, warm. Memory is the peak of the process so far."""

import shutil
import statistics
import timeit
from collections.abc import Callable, Iterator

import siamese_surf
from benchmarks.common import peak_megabytes
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.rows import Row
from benchmarks.serving import browsing_requests, dragger, served
from siamese_surf.images import find_images
from siamese_surf.store.store import Store

REPEATS = 7
BATCH = 48
RERANKED = 10
PHONE_WINDOW = (8, 5)

Calls = dict[str, Callable[[], object]]


def api_calls(inputs: Inputs) -> Iterator[Row]:
    files, folder = find_images(inputs.images), inputs.work / "api-index"
    batch = files[:: len(files) // BATCH][:BATCH]
    candidates = [inputs.original, *batch[1:RERANKED]]
    shutil.rmtree(folder, ignore_errors=True)
    with siamese_surf.Index(folder) as index:
        yield from _once({"`Index.add`": lambda: index.add(inputs.images)})
        yield from _repeated(
            {
                "`Index.search`, a copy": lambda: index.search(inputs.copy),
                "`Index.search`, no copy": lambda: index.search(inputs.stranger),
                "`Index.info`": index.info,
                "`align`": lambda: siamese_surf.align(inputs.original, inputs.copy),
                "`match`": lambda: siamese_surf.match(inputs.original, inputs.copy),
                "`match`, no copy": lambda: siamese_surf.match(inputs.original, inputs.stranger),
                "`embed`, one image": lambda: siamese_surf.embed(inputs.copy),
                f"`rerank`, {len(candidates)} candidates": lambda: siamese_surf.rerank(inputs.copy, candidates),
            }
        )
        yield from _once(
            {
                f"`embed`, {BATCH} images": lambda: siamese_surf.embed(batch),
                f"`Index.search_many`, {BATCH} indexed images": lambda: list(index.search_many(batch)),
                "`Index.duplicates`": index.duplicates,
                "`Index.remove`, one image": lambda: index.remove(files[0]),
            }
        )


def module_calls(inputs: Inputs) -> Iterator[Row]:
    model = siamese_surf.SiameseSurf.load_from_checkpoint("photo")
    yield from _repeated(
        {
            "`SiameseSurf.distance`": lambda: model.distance(inputs.original, inputs.copy),
            "`SiameseSurf.embed`, one image": lambda: model.embed([inputs.copy]),
        }
    )


def requests(inputs: Inputs) -> Iterator[Row]:
    """On the index that the commands left."""
    ids, upload = Store(inputs.index).ids().tolist(), inputs.copy.read_bytes()
    with served(inputs.index) as (client, server):
        calls = browsing_requests(client, ids) | {
            "A drag, in a phone's window": dragger(client, 0, PHONE_WINDOW),
            "A search for an upload": lambda: client.post("search", content=upload),
            "The collection": lambda: client.get("collection"),
            "An image's details": lambda: client.get(f"images/{ids[-1]}"),
            "A preview": lambda: client.get(f"images/{ids[-1]}/preview"),
            "Give a label": lambda: client.put("labels", json={"images": ids[:5], "label": "first"}),
            "The labels": lambda: client.get("labels"),
        }
        yield from _repeated(calls, server)
        client.put("labels", json={"images": ids[-5:], "label": "last"})
        kept = {"Spread labels": "labels/spread", "Export them": "labels/export", "Duplicates": "duplicates"}
        yield from _once({name: lambda route=route: client.get(route) for name, route in kept.items()}, server)


def _once(calls: Calls, process: int | str = "self") -> Iterator[Row]:
    for name, call in calls.items():
        yield name, timeit.timeit(call, number=1), peak_megabytes(process)


def _repeated(calls: Calls, process: int | str = "self") -> Iterator[Row]:
    for name, call in calls.items():
        yield name, statistics.median(timeit.repeat(call, number=1, repeat=REPEATS)), peak_megabytes(process)
