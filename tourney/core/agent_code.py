"""Finding what makes the agents in a user's code. A worker imports this without NumPy or Numba."""

import functools

from tourney.core.errors import Died, InputError
from tourney.core.limits import Limits
from tourney.core.live_code import LiveCode
from tourney.core.makers import Maker, Manual, classes_with
from tourney.core.pulse import agents_running
from tourney.core.serving import Host
from tourney.core.user_code import UserCode
from tourney.core.worker import Worker

SUPPLIED = ("seat", "rng", "stream")


def load_maker(code: UserCode | LiveCode) -> Maker:
    """A file's one plain class with `act` and `observe`, or else its function `build`."""
    if isinstance(code, LiveCode):
        maker: Maker = code.load()
        return maker
    module = code.load()
    found = classes_with(module, "act", "observe")
    plain = [each for each in found if not issubclass(each, tuple)]
    if len(plain) == 1:
        return plain[0]
    if callable(build := vars(module).get("build")):
        build.__doc__ = build.__doc__ or module.__doc__
        return build  # type: ignore[no-any-return]
    raise InputError(
        "expected one class with act and observe, or a function build, "
        f"but found {len(plain)} such classes"
    )


@functools.lru_cache(maxsize=64)  # a sweep enters one file many times
def read_manual(code: UserCode, limits: Limits) -> Manual:
    """In another process, in case loading the file crashes or hangs."""
    try:
        with Worker() as worker:
            return worker.call(_read_manual, code, limits)
    except Died as death:
        raise InputError(f"while it was loaded, {death.reason}") from None


def _read_manual(host: Host, code: UserCode, limits: Limits) -> Manual:
    with host.enforcing(limits), agents_running():
        return Manual.of(load_maker(code), SUPPLIED)
