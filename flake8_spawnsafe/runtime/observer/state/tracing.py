"""Calls back just before chosen instructions load or store a variable, in every thread of this process."""

from __future__ import annotations

import atexit
import dis
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple, Protocol

from ..patching import quietly

# A loop soon repeats itself, and looking costs far more than the instruction does.
_LOOKS_AT_EACH = 30
_RUNS_OF_EACH_LINE = 500
_LINES_IN_UNSUSPECTED_CODE = 2_000
_VARIABLE_OPCODES = frozenset(dis.haslocal + dis.hasfree) | {
    dis.opmap[name] for name in ("LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME")
}
_TOOL = 4  # One of the two numbers that `sys.monitoring` has not promised to debuggers and the like.

_Stepper = Callable[[FrameType, str, object], None]


class Variable(NamedTuple):
    name: str
    line: int
    column: int | None
    is_stored: bool


class Client(Protocol):
    def watches(self, frame: FrameType) -> bool:
        """Whether to look into this frame's code."""

    def suspects(self, code: CodeType) -> bool:
        """Whether to stay with this code, however long it runs."""

    def look(self, frame: FrameType, variable: Variable) -> bool:
        """Tells whether it saw anything new."""


def start(client: Client) -> bool:
    """False if another tool is in the way."""
    if sys.version_info >= (3, 12):
        _Monitor(client)
    elif sys.gettrace():
        return False
    else:
        tracer = _Tracer(client)
        threading.settrace(tracer.on_call)
        sys.settrace(tracer.on_call)
        atexit.register(sys.settrace, None)  # Before Python takes this module apart.
    return True


class _Plan:
    """The instructions of one piece of code that are still worth a look."""

    def __init__(self, code: CodeType) -> None:
        self.code = code  # So that its id is not used again.
        self.variables: dict[int, list[Variable]] = {}
        self._looks: dict[int, int] = {}
        starts, line, prefixes = dict(dis.findlinestarts(code)), 0, []
        for instruction in dis.get_instructions(code):
            line = starts.get(instruction.offset) or line
            prefixes.append(instruction.offset)
            if instruction.opname == "EXTENDED_ARG":
                continue
            if variables := _variables(instruction, line):
                # `sys.settrace` reports an instruction at its first prefix.
                offset = instruction.offset if sys.version_info >= (3, 12) else prefixes[0]
                self.variables[offset] = variables
            prefixes = []

    def look(self, client: Client, frame: FrameType, offset: int) -> None:
        variables = self.variables.get(offset)
        if variables and not any([quietly(client.look, frame, variable) for variable in variables]):  # noqa: C419
            self._looks[offset] = self._looks.get(offset, 0) + 1
            if self._looks[offset] >= _LOOKS_AT_EACH:
                self.variables.pop(offset, None)


def _variables(instruction: dis.Instruction, line: int) -> list[Variable]:
    """From Python 3.13 one instruction can stand for two, as `LOAD_FAST_LOAD_FAST` does."""
    if instruction.opcode not in _VARIABLE_OPCODES:
        return []
    verbs = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE", "DELETE")]
    names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
    column = getattr(getattr(instruction, "positions", None), "col_offset", None) if len(names) == 1 else None
    is_global = "GLOBAL" in instruction.opname
    return [
        Variable(name, line, column, verb != "LOAD") for verb, name in zip(verbs, names) if is_global or verb == "LOAD"
    ]


class _Monitor:
    """Costs nothing once an instruction has had its looks."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._plans: dict[int, _Plan] = {}
        self._monitoring: Any = vars(sys)["monitoring"]
        events = self._monitoring.events
        self._monitoring.use_tool_id(_TOOL, "spawnsafe")
        self._monitoring.register_callback(_TOOL, events.PY_START, self._on_start)
        self._monitoring.register_callback(_TOOL, events.INSTRUCTION, self._on_instruction)
        self._monitoring.set_events(_TOOL, events.PY_START)
        atexit.register(self._stop)  # Before Python takes this module apart.

    def _stop(self) -> None:
        for event in (self._monitoring.events.PY_START, self._monitoring.events.INSTRUCTION):
            self._monitoring.register_callback(_TOOL, event, None)

    def _on_start(self, code: CodeType, _: int) -> object:
        if id(code) not in self._plans and quietly(self._client.watches, sys._getframe(1)):
            self._plans[id(code)] = _Plan(code)
            self._monitoring.set_local_events(_TOOL, code, self._monitoring.events.INSTRUCTION)
        return self._monitoring.DISABLE

    def _on_instruction(self, code: CodeType, offset: int) -> object:
        plan = self._plans[id(code)]
        plan.look(self._client, sys._getframe(1), offset)
        return None if offset in plan.variables else self._monitoring.DISABLE


class _Tracer:
    """For Python 3.11 and older. It steps through the instructions only of lines that are worth a look."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._steppers: dict[int, _Stepper | None] = {}
        self._codes: list[CodeType] = []  # So that their ids are not used again.

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> _Stepper | None:
        try:
            return self._steppers[id(frame.f_code)]
        except KeyError:
            self._codes.append(frame.f_code)
            stepper = self._stepper(_Plan(frame.f_code)) if quietly(self._client.watches, frame) else None
            return self._steppers.setdefault(id(frame.f_code), stepper)

    def _stepper(self, plan: _Plan) -> _Stepper:
        runs_left = {variable.line: _RUNS_OF_EACH_LINE for held in plan.variables.values() for variable in held}
        lines_run = 0

        def on_step(frame: FrameType, event: str, _: object) -> None:
            nonlocal lines_run
            if event == "opcode":
                plan.look(self._client, frame, frame.f_lasti)
                return
            lines_run += 1
            line = frame.f_lineno
            frame.f_trace_opcodes = is_watched = line in runs_left
            if is_watched:
                runs_left[line] = left = runs_left.get(line, 1) - 1  # Another thread may have removed it.
                if left <= 0:
                    runs_left.pop(line, None)
            if not runs_left or (lines_run == _LINES_IN_UNSUSPECTED_CODE and not self._client.suspects(plan.code)):
                runs_left.clear()
                frame.f_trace = self._steppers[id(plan.code)] = None

        return on_step
