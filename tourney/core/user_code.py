"""Python that a user named in a spec. It is trusted code, and runs with the user's rights."""

import hashlib
import sys
import types
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tourney.core.errors import InputError, concerning, describe_failure
from tourney.core.files import read_user_file


@dataclass(frozen=True)
class UserCode:
    """Holds the code itself, so that an edit during a run changes nothing in that run."""

    path: str
    code: str

    @classmethod
    def from_file(cls, path: Path) -> "UserCode":
        return cls(str(path), read_user_file(path))

    def __str__(self) -> str:
        """Stands for the code in a spec, where its path would not tell two versions apart."""
        return f"python-{hashlib.sha256(self.code.encode()).hexdigest()[:16]}"

    def load(self) -> types.ModuleType:
        """Run the code in a new module."""
        module = types.ModuleType(f"tourney_user_{Path(self.path).stem}")
        module.__file__ = self.path
        sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
        try:
            with redirect_stdout(sys.stderr):  # what it prints is not a result
                exec(compile(self.code, self.path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"loading it raised {describe_failure(error)}") from None
        return module

    def function(self, name: str) -> Callable[..., Any]:
        with concerning(self.path):
            function: Callable[..., Any] | None = getattr(self.load(), name, None)
            if not callable(function):
                raise InputError(f"it defines no function {name}")
        return function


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
