"""Executes statements."""

from __future__ import annotations

import ast
import importlib
from abc import ABC
from collections.abc import Callable, Sequence

from . import flow
from .assignments import Assigner
from .context import Value, current, fault, refuse
from .flow import Join
from .frames import Loop, liveness_of
from .iteration import Stream, for_each, taken
from .lists import List
from .liveness import Liveness, bound
from .number_types import BOOL
from .operators import compute_now
from .scalars import Scalar, code_of, negate
from .slots import ABSENT


class Executor(Assigner, ABC):
    # The end of the whole kernel, where a `raise` goes.
    kernel_end: Join
    open_whiles = 0
    # The variable that says whether an assertion has failed, and its cell gone on.
    _has_failed: int | None = None

    @property
    def _liveness(self) -> Liveness:
        return liveness_of(self.frame.function.node)

    def run(self, block: Sequence[ast.stmt]) -> None:
        for node in block:
            with self.at(node):
                self._execute(node)

    def _execute(self, node: ast.stmt) -> None:
        frame = self.frame
        match node:
            case ast.Assign(targets, source):
                self.assign_all(targets, source)
            case ast.AugAssign():
                self.update(node)
            case ast.AnnAssign(target, _, source):
                if source is not None:
                    self.assign_all([target], source)
            case ast.If(test, body, otherwise):
                flow.branch(
                    self.condition(test),
                    lambda: self.run(body),
                    lambda: self.run(otherwise),
                    self._liveness.after[node],
                )
                if frame.varies(test):
                    frame.varying.update(self._liveness.assigned_in(node))
            case ast.For():
                self._for(node)
            case ast.While():
                self._while(node)
            case ast.Break():
                _reached(frame.loops[-1].end).jump()
            case ast.Continue():
                _reached(frame.loops[-1].next).jump()
            case ast.Return(source):
                _reached(frame.end).jump(source and self.evaluate(source))
            case ast.Expr(source):
                self.evaluate(source)
            case ast.FunctionDef(name, decorator_list=[]):
                frame.variables[name] = self.define(node)
            case ast.Assert(test, message):
                self._assert(negate(self.condition(test)), message or test)
            case ast.Raise(error):
                self._raise(error or node)
            case ast.Import() | ast.ImportFrom(level=0):
                self._import(node)
            case ast.Global() | ast.Nonlocal():
                refuse(
                    'a kernel cannot assign to a variable outside its function', 'Return the value.'
                )
            case ast.Pass():
                pass
            case _:
                refuse(
                    'a kernel cannot hold this kind of statement',
                    'It may assign, branch with if, loop, assert and return.',
                )

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                value = compute_now(
                    getattr, compute_now(__import__, node.module, fromlist=[alias.name]), alias.name
                )
            else:
                value = compute_now(
                    importlib.import_module if alias.asname else __import__, alias.name
                )
            self.frame.variables[alias.asname or alias.name.partition('.')[0]] = self.outside.adopt(
                self.outside.snapshot.frozen(value)
            )

    def _assert(self, fails: Value, text: ast.expr) -> None:
        # Only a `while` could run for ever on what the assertion should have stopped.
        if isinstance(fails, Scalar) and self.open_whiles == 0:
            self._note_failure(fails)
            fault(fails.code, f'AssertionError: {_text_of(text)}')
        else:
            flow.branch(fails, lambda: self._raise(text, 'AssertionError: '))

    def _note_failure(self, fails: Value) -> None:
        context, builder = current(), current().builder
        if self._has_failed is None:
            with context.appending_to((context.prologue, False)):
                self._has_failed = builder.variable('bool')
                builder.set(self._has_failed, code_of(False))
        builder.set(self._has_failed, code_of(Scalar(BOOL, builder.get(self._has_failed)) | fails))

    def _raise(self, error: ast.AST, prefix: str = '') -> None:
        context = current()
        message = prefix + _text_of(error)
        context.raised = context.raised or context.place.annotate(message)
        fault(code_of(True), message)
        self.kernel_end.jump(ABSENT)

    def _for(self, node: ast.For) -> None:
        items = taken(self.evaluate(node.iter))
        head, after = self._liveness.at_head[node], self._liveness.after[node]

        def run(outer_end: Join | None) -> None:
            def visit(item: Value, end: Join | None) -> None:
                self.assign(node.target, item)
                self._iteration(node, outer_end or end)

            for_each(items, visit, head, head if outer_end else after)

        self._with_end(node, run, needs_scope=isinstance(items, tuple | List | Stream))

    def _while(self, node: ast.While) -> None:
        if self._has_failed is not None and not _counts_up(node):
            has_failed = Scalar(BOOL, current().builder.get(self._has_failed))
            flow.branch(has_failed, lambda: self.kernel_end.jump(ABSENT))
        head, after = self._liveness.at_head[node], self._liveness.after[node]
        # Each part of `a and b` gets an exit of its own, so that the passes see a counter's bound.
        whole = node.test
        tests = (
            whole.values
            if isinstance(whole, ast.BoolOp) and isinstance(whole.op, ast.And)
            else [whole]
        )

        def run(outer_end: Join | None) -> None:
            def iteration(end: Join) -> None:
                for test in tests:
                    flow.leave_unless(self.condition(test), end)
                self._iteration(node, outer_end or end)

            flow.loop(iteration, head, head if outer_end else after)

        self.open_whiles += 1
        try:
            self._with_end(node, run, needs_scope=False)
        finally:
            self.open_whiles -= 1

    def _with_end(
        self, node: ast.For | ast.While, run: Callable[[Join | None], None], needs_scope: bool
    ) -> None:
        """A `break` needs a scope to leave if it skips an `else`, or the loop is written out."""

        def body(end: Join) -> None:
            run(end)
            self.run(node.orelse)

        if needs_scope or node.orelse:
            flow.scope(body, self._liveness.after[node])
        else:
            run(None)

    def _iteration(self, node: ast.For | ast.While, end: Join | None) -> None:
        loops = self.frame.loops

        def body(next: Join) -> None:
            loops.append(Loop(end, next))
            try:
                self.run(node.body)
            finally:
                loops.pop()

        self.frame.varying.update(self._liveness.assigned_in(node))
        flow.scope(body, self._liveness.at_head[node])
        self.frame.varying.update(self._liveness.assigned_in(node))


def _counts_up(loop: ast.While) -> bool:
    """Whether it is `while i < n: ...; i += 1`, which ends whatever its cell has been given."""
    *others, last = loop.body
    match loop.test, last:
        case (
            ast.Compare(ast.Name(counter), [ast.Lt()]),
            ast.AugAssign(ast.Name(stepped), ast.Add(), ast.Constant(1)),
        ) if counter == stepped:
            tested = {each.id for each in ast.walk(loop.test) if isinstance(each, ast.Name)}
            skips = any(isinstance(each, ast.Continue) for each in ast.walk(loop))
            return not skips and tested.isdisjoint(bound(others))
    return False


def _reached(join: Join | None) -> Join:
    assert join is not None
    return join


def _text_of(node: ast.AST) -> str:
    return (
        node.value
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        else ast.unparse(node)
    )
