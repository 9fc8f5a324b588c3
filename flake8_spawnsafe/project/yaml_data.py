"""YAML as data. It is built from the parser's events, so that no tag is obeyed and no nesting overflows a stack."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

import yaml

from .. import limits
from .configured import Choice, Configured

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()
_TAG = "tag:yaml.org,2002:"
_MERGE = "<<"


def parse_yaml(text: str, path: str) -> object:
    """The first document. Raises ValueError."""
    try:
        events = yaml.parse(text, _Loader)
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        return _Builder(events, path).build(first, 0) if first else None
    except yaml.YAMLError as error:
        raise ValueError from error


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], path: str) -> None:
        self._events = events
        self._path = path
        self._anchors: dict[str | None, object] = {}

    def build(self, event: yaml.Event, depth: int) -> object:
        assert isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.AliasEvent):
            return self._anchors.get(event.anchor, ...)
        if depth > limits.CONFIG_DEPTH:
            raise ValueError
        data = self._scalar(event) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        tag = getattr(event, "tag", None)
        self._anchors[event.anchor] = data = ... if tag and tag != f"{_TAG}str" else data
        return data

    def _collection(self, start: yaml.Event, depth: int) -> object:
        inside = takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), self._events)
        items = [self.build(event, depth + 1) for event in inside]
        if isinstance(start, yaml.SequenceStartEvent):
            return items
        pairs = zip(items[::2], items[1::2], strict=True)
        mapping = {
            str(key) if isinstance(key, str) else key: value for key, value in pairs if isinstance(key, str | int)
        }
        merged = mapping.pop(_MERGE, [])
        for base in merged if isinstance(merged, list) else [merged]:
            mapping = {**base, **mapping} if isinstance(base, dict) else mapping
        return mapping

    def _scalar(self, event: yaml.ScalarEvent) -> object:
        text = event.value
        kind = _RESOLVER.resolve(yaml.ScalarNode, text, event.implicit).removeprefix(_TAG)  # type: ignore[no-untyped-call, unused-ignore]
        if kind in ("str", "merge"):
            line = event.start_mark.line + 1 if event.start_mark else 1
            return Configured.of(text, Choice(text, self._path, line)) if self._path else text
        if kind == "bool":
            return text.lower() in ("true", "yes", "on")
        if kind == "int" and text.removeprefix("-").isdecimal():
            return int(text)
        return None if kind == "null" else ...
