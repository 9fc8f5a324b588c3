"""Says which of the user's lines handed over what is being pickled, and what the user calls its parts."""

from __future__ import annotations

import collections
import sys
from typing import Any, NamedTuple

from . import places

# Pools and queues pickle later, in threads of their own, when the line that called them is off the stack.
_recent: collections.deque[tuple[object, list[str]]] = collections.deque(maxlen=20_000)
# What the parameters of torch's worker loop are called in `DataLoader(...)`.
_TORCH_NAMES = {"dataset_holder": ("[0]", "dataset"), "init_fn": ("", "worker_init_fn")}


class Handover(NamedTuple):
    headline: str
    names: dict[str, str]
    places: list[str]
    is_lost: bool = False
    """Whether the error stays in a queue's thread, while the receiver goes on waiting."""


def here() -> list[str]:
    return places.cite_stack("handed over", places.current_stack())


def remember(key: object) -> None:
    _recent.append((key, here()))


def _recall(key: object) -> list[str]:
    return next((cited for known, cited in reversed(_recent.copy()) if known == key), [])


def describe(sent: Any) -> Handover:
    frames = {places.name_of(frame): frame for frame, _ in places.current_stack()}
    if isinstance(sent, sys.modules["multiprocessing.process"].BaseProcess):
        return Handover("a worker cannot start: what it needs cannot be pickled", _process_names(sent), here())
    if "multiprocessing.pool._handle_tasks" in frames:
        job, _, function, *_ = sent
        names = {"": "task", "[2]": "func", "[3]": "args", "[4]": "kwds"}
        if getattr(function, "__module__", "") == "multiprocessing.pool":  # `map` sends a function and a chunk.
            names |= {"[3][0][0]": "func", "[3][0][1]": "chunk"}
        return Handover("a pool's task cannot be pickled", names, _recall(("job", job)))
    if type(sent).__name__ == "_CallItem":
        names = {"": "task", ".fn": "fn", ".args": "args", ".kwargs": "kwargs"}
        if getattr(getattr(sent.fn, "func", None), "__name__", "") == "_process_chunk":
            names |= {".fn.args[0]": "fn", ".args[0]": "chunk"}
        return Handover("an executor's task cannot be pickled", names, _recall(id(sent.kwargs)))
    if feeder := frames.get("multiprocessing.queues._feed"):
        is_lost = feeder.f_locals["onerror"] is feeder.f_globals["Queue"]._on_queue_feeder_error
        return Handover("an item put on a queue cannot be pickled", {"": "item"}, _recall(id(sent)), is_lost)
    if not places.users_frames(places.current_stack()):
        return Handover(
            "a worker's result cannot be pickled", {"": "result", "[2][1]": "result", ".result": "result"}, []
        )
    return Handover("a message to another process cannot be pickled", {"": "message"}, here())


def _process_names(process: Any) -> dict[str, str]:
    """Arguments go by the target's parameters, which is how a data loader's `dataset` gets its name."""
    import inspect

    names = {"": type(process).__name__, "._target": "target", "._args": "args", "._kwargs": "kwargs"}
    try:
        parameters = inspect.signature(process._target).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return names
    for index, parameter in enumerate(parameters):
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            names[f"._args[{index}]"] = parameter.name
            if parameter.name in _TORCH_NAMES and process._target.__module__.startswith("torch"):
                step, name = _TORCH_NAMES[parameter.name]
                names[f"._args[{index}]{step}"] = name
        names[f"._kwargs[{parameter.name!r}]"] = parameter.name
    return names
