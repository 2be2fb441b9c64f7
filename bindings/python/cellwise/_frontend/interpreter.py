"""Calls: of helpers, which are inlined, and of the functions that the library knows."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable
from types import FunctionType, MethodType

from .._errors import CompileError
from . import flow
from .context import Value, current, refuse
from .expressions import Varying
from .flow import Join, Left
from .frames import Frame, Function, Globals, liveness_of
from .library import call_library, name_of
from .scalars import describe
from .slots import Conflict
from .snapshot import is_in_library
from .statements import Executor


def function_of(function: FunctionType, outside: Globals) -> Function:
    origin = outside.snapshot.origin(function)
    if origin.found is None:
        refuse(f"the text of '{function.__name__}' cannot be found", origin.why_missing() + '.')
    source, node = origin.found
    positional = [each.arg for each in node.args.posonlyargs + node.args.args]
    values = outside.snapshot.attribute(function, '__defaults__') or ()
    defaults = dict(zip(positional[::-1], values[::-1], strict=False))
    defaults.update(outside.snapshot.keyword_defaults(function))
    return Function(
        source,
        node,
        function,
        outside,
        {name: outside.adopt(each) for name, each in defaults.items()},
    )


class Interpreter(Executor):
    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        current().call = self.call
        self._active: list[tuple[ast.AST, FunctionType, ast.AST]] = []

    def run_kernel(self) -> Value:
        def body(end: Join) -> Value:
            self.kernel_end = end
            return self._body(end)

        with current().with_variables(self.frame.variables):
            return flow.scope(body, ())

    def call(
        self,
        callee: Value,
        arguments: list[Value],
        keywords: dict[str, Value],
        varying: Varying = (),
        outside: Globals | None = None,
    ) -> Value:
        if isinstance(callee, Function):
            return self._inline(callee, arguments, keywords, varying)
        outside = (outside or self.outside).seen_by(callee)
        if isinstance(callee, functools.partial):
            given, named = outside.adopt(outside.snapshot.arguments_of(callee))
            return self.call(
                callee.func, [*given, *arguments], dict(named) | keywords, varying, outside
            )
        result = call_library(callee, arguments, keywords)
        if result is not NotImplemented:
            return result
        if isinstance(callee, MethodType) and isinstance(callee.__func__, FunctionType):
            return self.call(
                callee.__func__, [callee.__self__, *arguments], keywords, varying, outside
            )
        if not callable(callee):
            refuse(f'{describe(callee)} cannot be called')
        if isinstance(callee, FunctionType):
            function = callee

            def inline() -> Value:
                return self._inline(function_of(function, outside), arguments, keywords, varying)

            if not is_in_library(callee):
                return inline()
            result = self._try_inlining(inline)
        if result is NotImplemented:
            refuse(
                f'a kernel cannot call {name_of(callee)}',
                "It can call math's functions, NumPy's on numbers, cw.random() and plain helpers; "
                'write this as one, or call it before the kernel and pass the result.',
            )
        return result

    def _try_inlining(self, inline: Callable[[], Value]) -> Value:
        """A package's function may be a plain helper. If not, its insides are kept from users."""
        errors = current().errors
        count = len(errors)
        try:
            result = inline()
        except (CompileError, Left):
            return NotImplemented
        finally:
            has_failed = len(errors) > count
            del errors[count:]
        return NotImplemented if has_failed else result

    def _inline(
        self,
        function: Function,
        arguments: list[Value],
        keywords: dict[str, Value],
        varying: Varying,
    ) -> Value:
        context = current()
        try:
            variables = function.bind(arguments, keywords)
        except TypeError as error:
            refuse(str(error))
        # A function may be active twice through a callback. Only the same call would never end.
        activation = (function.node, function.owner, context.place.node)
        if activation in self._active:
            refuse(
                f"'{function.name}' calls itself, and a kernel cannot use recursion",
                'Write it as a loop.',
            )
        frame = Frame(
            function,
            liveness_of(function.node).locals,
            variables,
            function.enclosing,
            context.place,
            varying=function.parameters_given(len(arguments), keywords, varying),
        )
        self._active.append(activation)
        try:
            with (
                context.inside(context.site(function.node)),
                self.within(frame),
                context.with_variables(variables),
            ):
                result = flow.scope(self._body, liveness_of(function.node).captured)
        finally:
            self._active.pop()
        return (
            result.refuse(f"the result of '{function.name}'")
            if isinstance(result, Conflict)
            else result
        )

    def _body(self, end: Join) -> Value:
        self.frame.end = end
        node = self.frame.function.node
        if isinstance(node, ast.Lambda):
            return self.evaluate(node.body)
        self.run(node.body)
        return None
