"""Python files that a user named in a spec. They are trusted code, with the user's rights."""

import ast
import builtins
import hashlib
import linecache
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tourney.core.errors import InputError, concerning, describe_failure
from tourney.core.files import located, read_user_file


@dataclass(frozen=True)
class UserCode:
    """Holds the code itself: an edit during a run changes nothing, and workers need no disk."""

    path: str
    code: str
    helpers: tuple[tuple[str, str], ...] = ()  # the files beside it that it imports: name, code

    @classmethod
    def from_file(cls, path: Path) -> "UserCode":
        path = located(path)
        codes = [read_user_file(path)]
        helpers: dict[str, str] = {}
        with concerning(path), loading():
            for code in codes:  # grows while new files turn up
                for name in sorted(_imported(code, path) - helpers.keys() - {path.stem}):
                    if (beside := path.with_name(f"{name}.py")).is_file():
                        helpers[name] = read_user_file(beside)
                        codes.append(helpers[name])
        return cls(str(path), codes[0], tuple(helpers.items()))

    def __str__(self) -> str:
        """Stands for the code in a spec, where its path would not tell two versions apart."""
        whole = "\0".join([self.code, *(part for helper in self.helpers for part in helper)])
        return f"python-{hashlib.sha256(whole.encode()).hexdigest()[:16]}"

    def load(self) -> types.ModuleType:
        """Run the code in a new module, with new modules for its helpers."""
        helpers = dict(self.helpers)
        loaded: dict[str, types.ModuleType] = {}

        def run(path: Path, code: str) -> types.ModuleType:
            module = loaded[path.stem] = types.ModuleType(f"tourney_user_{path.stem}")
            module.__file__ = str(path)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": find}
            sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
            linecache.cache[str(path)] = len(code), None, code.splitlines(True), str(path)
            exec(compile(code, path, "exec", dont_inherit=True), vars(module))
            return module

        def find(name: str, *arguments: Any, **keywords: Any) -> types.ModuleType:
            if name not in helpers:
                return __import__(name, *arguments, **keywords)
            return loaded.get(name) or run(Path(self.path).with_name(f"{name}.py"), helpers[name])

        with loading():
            return run(Path(self.path), self.code)

    def function(self, name: str) -> Callable[..., Any]:
        with concerning(self.path):
            function: Callable[..., Any] | None = getattr(self.load(), name, None)
            if not callable(function):
                raise InputError(f"it defines no function {name}")
        return function


@contextmanager
def loading() -> Iterator[None]:
    """Whatever a user's code raises in the block is bad input; what it prints is not a result."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"loading it raised {describe_failure(error)}") from None


def _imported(code: str, path: Path) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(ast.parse(code, path.name)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return names - sys.stdlib_module_names - {"tourney"}


@dataclass(frozen=True)
class FunctionFile:
    """The domain of .py files that define one function, or else of these built-in names."""

    function: str
    names: tuple[str, ...] = ()

    def read(self, text: str) -> UserCode | str:
        if not text.lower().endswith(".py"):
            return self.names[self.names.index(text.lower())]
        code = UserCode.from_file(Path(text))
        code.function(self.function)
        return code

    def __str__(self) -> str:
        return ", or ".join([*self.names, f"a .py file that defines {self.function}"])
