"""Edits to the head of a function."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from ..plans import Decorate, Redefine
from .layout import without_comments


def decorated(function: cst.FunctionDef, edit: Decorate) -> cst.FunctionDef:
    return function.with_changes(decorators=[cst.Decorator(cst.parse_expression(edit.code)), *function.decorators])


def redefined(function: cst.FunctionDef, edit: Redefine) -> cst.FunctionDef:
    parameters = function.params.with_changes(
        params=_without_defaults(function.params.params, edit.without_defaults),
        kwonly_params=_without_defaults(function.params.kwonly_params, edit.without_defaults),
    )
    gap = function.whitespace_before_params
    # Where each parameter has its own line, so do the new ones.
    comma = cst.Comma(whitespace_after=cst.SimpleWhitespace(" ") if gap.empty else without_comments(gap))
    first = [_parameter(name, comma) for name in edit.first]
    if parameters.posonly_params or (first and parameters.star_kwarg):
        parameters = parameters.with_changes(posonly_params=[*first, *parameters.posonly_params])
    else:
        parameters = parameters.with_changes(params=[*first, *parameters.params])
    if first and not function.params.children:
        parameters = parameters.with_changes(params=[_parameter(name) for name in edit.first])
    parameters = parameters.with_changes(
        params=_appended(parameters.params, edit.last, comma),
        kwonly_params=_appended(parameters.kwonly_params, edit.keyword_only, comma),
    )
    is_last = not (function.params.kwonly_params or function.params.star_kwarg)
    if edit.keyword_only and parameters.params and is_last and not isinstance(parameters.star_arg, cst.Param):
        parameters = _with_ending_moved(parameters, comma)
    return function.with_changes(name=cst.Name(edit.name), params=parameters)


def _parameter(declaration: str, comma: cst.Comma | cst.MaybeSentinel = cst.MaybeSentinel.DEFAULT) -> cst.Param:
    name, _, text = declaration.partition(": ")
    return cst.Param(cst.Name(name), cst.Annotation(cst.parse_expression(text)) if text else None, comma=comma)


def _without_defaults(parameters: Sequence[cst.Param], names: Sequence[str]) -> list[cst.Param]:
    return [
        one.with_changes(default=None, equal=cst.MaybeSentinel.DEFAULT) if one.name.value in names else one
        for one in parameters
    ]


def _appended(parameters: Sequence[cst.Param], names: Sequence[str], comma: cst.Comma) -> Sequence[cst.Param]:
    added = [_parameter(name, comma) for name in names]
    if not added:
        return parameters
    if not parameters:
        return [*added[:-1], added[-1].with_changes(comma=cst.MaybeSentinel.DEFAULT)]
    old_last, new_last = _hand_on_ending(parameters[-1], added[-1], comma)
    return [*parameters[:-1], old_last, *added[:-1], new_last]


def _with_ending_moved(parameters: cst.Parameters, comma: cst.Comma) -> cst.Parameters:
    old_last, new_last = _hand_on_ending(parameters.params[-1], parameters.kwonly_params[-1], comma)
    return parameters.with_changes(
        params=[*parameters.params[:-1], old_last],
        star_arg=cst.ParamStar(comma=comma),
        kwonly_params=[*parameters.kwonly_params[:-1], new_last],
    )


def _hand_on_ending(old: cst.Param, new: cst.Param, comma: cst.Comma) -> tuple[cst.Param, cst.Param]:
    """The trailing comma and the line break before the closing bracket belong to whichever is last."""
    return (
        old.with_changes(comma=comma, whitespace_after_param=cst.SimpleWhitespace("")),
        new.with_changes(comma=old.comma, whitespace_after_param=old.whitespace_after_param),
    )
