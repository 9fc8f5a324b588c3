"""How the arguments of a call meet a function's parameters."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import NamedTuple

from ..state.alternatives import present, union
from ..state.arguments import Arguments
from ..state.values import ANYTHING, MISSING, REST, Slots, Values


class Bound(NamedTuple):
    parameters: Slots
    extra: list[Values]
    """For `*args`."""
    extra_keywords: Slots


def bind(signature: ast.arguments, defaults: Mapping[str, Values], arguments: Arguments, seen_only: bool) -> Bound:
    """Never fails: a parameter that gets nothing is unknown.

    With `seen_only`, a parameter that has a default is not taken to be among arguments that could not be seen.
    """
    parameters: Slots = {}
    keywords: Slots = dict(arguments.keywords.items())
    positional = signature.posonlyargs + signature.args if signature.posonlyargs else signature.args
    given = arguments.positional
    for index, parameter in enumerate((*positional, *signature.kwonlyargs)):
        name = parameter.arg
        if index < len(given) and index < len(positional):
            parameters[name] = given[index]
            continue
        values = keywords.pop(name, None)
        if values is not None and MISSING not in values:
            parameters[name] = values
            continue
        default = defaults.get(name, ())
        unseen = (arguments.more if index < len(positional) else (), arguments.more_keywords)
        if values is None and not (default and seen_only) and any(unseen):
            parameters[name] = union(default, ANYTHING) if default else union(*unseen, ANYTHING)
        else:
            parameters[name] = (union(present(values), default) if values else default) or ANYTHING
    if arguments.more_keywords:
        keywords[REST] = arguments.more_keywords
    return Bound(parameters, given[len(positional) :], keywords)


def lacks_an_argument(signature: ast.arguments, defaults: Mapping[str, Values], arguments: Arguments) -> bool:
    """Whether the call is certain to raise TypeError, because a parameter without a default gets nothing."""
    if arguments.more or arguments.more_keywords:
        return False
    unfilled = (*(signature.posonlyargs + signature.args)[len(arguments.positional) :], *signature.kwonlyargs)
    return any(parameter.arg not in defaults and parameter.arg not in arguments.keywords for parameter in unfilled)
