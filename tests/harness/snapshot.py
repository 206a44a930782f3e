"""What a case's functions depend on at the moment of its declaration."""

import dataclasses
import dis
import functools
import sys
import types
from pathlib import Path

import numpy as np

from pir_verify.cache import compute_digest

TESTS_DIRECTORY = str(Path(__file__).resolve().parent.parent)
PRIMITIVE_TYPES = (bool, int, float, complex, str, bytes, slice, range, np.generic, np.dtype, type(None), type(...))


@functools.cache
def _get_global_names(code):
    names = {
        instruction.argval
        for instruction in dis.get_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    return sorted(names.union(*(_get_global_names(c) for c in code.co_consts if isinstance(c, types.CodeType))))


def _is_defined_in_tests(cls):
    return (getattr(sys.modules.get(cls.__module__), "__file__", None) or "").startswith(TESTS_DIRECTORY)


class Snapshot:
    """Serialises values without addresses or line numbers, for a cache key, and records the variables they use."""

    def __init__(self):
        self._restorers = []
        self._active_ids = set()
        self.variables = {}

    def restore_variables(self):
        for restorer in self._restorers:
            restorer()

    def describe_value(self, value):
        if isinstance(value, PRIMITIVE_TYPES):
            return repr(value)
        if id(value) in self._active_ids:
            return "itself"
        self._active_ids.add(id(value))
        text = self._describe_object(value)
        self._active_ids.remove(id(value))
        return text

    def _describe_object(self, value):
        match value:
            case np.ndarray():
                return compute_digest(str((value.dtype, value.shape)), value.tobytes())
            case list() | tuple():
                return f"{type(value).__name__}({','.join(map(self.describe_value, value))})"
            case set() | frozenset():
                return str(sorted(map(self.describe_value, value)))
            case dict():
                return self.describe_value(list(value.items()))
            case types.ModuleType():
                return (
                    Path(value.__file__).read_text()
                    if (vars(value).get("__file__") or "").startswith(TESTS_DIRECTORY)
                    else value.__name__
                )
            case types.CodeType():
                return self.describe_value([value.co_code, value.co_consts, value.co_names, value.co_varnames])
            case types.FunctionType():
                return self._describe_function(value)
            case functools.partial():
                return self.describe_value([value.func, value.args, value.keywords])
            case types.MethodType() | staticmethod() | classmethod():
                return self.describe_value([value.__func__, getattr(value, "__self__", None)])
            case property():
                return self.describe_value(value.fget)
            case type() if _is_defined_in_tests(value):
                members = {k: v for k, v in vars(value).items() if k[0] != "_" or isinstance(v, types.FunctionType)}
                return self.describe_value([value.__name__, value.__bases__, members])
            case type() | types.BuiltinFunctionType() | types.MethodDescriptorType() | np.ufunc():
                return f"{getattr(value, '__module__', '')}.{value.__name__}"
        if _is_defined_in_tests(type(value)) or dataclasses.is_dataclass(value):
            return self.describe_value([type(value).__name__, vars(value)])
        if type(value).__name__ in ("DataType", "VarType", "itemgetter", "attrgetter", "methodcaller"):
            return repr(value)
        raise TypeError(f"a case can't share a {type(value).__name__} with others: make it inside the case's function")

    def _describe_function(self, function):
        code, scope = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        if not code.co_filename.startswith(TESTS_DIRECTORY):
            # Paddle makes some functions from one template, which differ only in their closures.
            captured = [cell.cell_contents for cell in cells.values()]
            captured = [item for item in captured if isinstance(item, (*PRIMITIVE_TYPES, types.FunctionType))]
            return self.describe_value([function.__module__, function.__qualname__, captured])
        used = {name: scope[name] for name in _get_global_names(code) if name in scope}
        self._restorers.append(functools.partial(scope.update, used))
        captured = {name: cell.cell_contents for name, cell in cells.items()}
        self._restorers += [functools.partial(setattr, cells[n], "cell_contents", v) for n, v in captured.items()]
        self.variables |= used | captured
        return self.describe_value([code, function.__defaults__, function.__kwdefaults__, used, captured])
