"""Tries one reconcile until the providers have given all that its templates read.

A real provider writes a whole status at once. Here a path is known only once it is read, and a
template must not see a ready resource that lacks it. With `z["id"] for z in zones`, the tries go:

    status.zones is absent          the read is noted
    status.zones is a map (probe)   nothing is read below it, so it becomes a string
    status.zones is a string        the template fails on a string, so other shapes are tried
    status.zones is [a probe]       status.zones[0].id is read, and the template gets through
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from function.compose.errors import Stop
from function.local import cluster
from function.local.cluster import Applied
from function.local.compositions import Step
from function.local.pipeline import Fatal, Functions
from function.local.reconcile import Reconciled, Turn
from function.local.simulation.placeholders import Path, Shape
from function.local.simulation.providers import CONNECTION, Providers, Seen
from function.local.state import Listed, State, Surroundings

_MAX_TRIES = 30
_MAX_SUSPECTS = 10
_OTHER_SHAPES: tuple[Shape, ...] = ("name", "array", "integer", "cidr", "object", "base64")

_Guess = Mapping[tuple[str, Path], Shape]


@dataclass(frozen=True)
class World:
    """One XR's turn, in which states can be tried without a change to the store."""

    turn: Turn
    functions: Functions
    providers: Providers
    has_made_up: Callable[[State, Any, bool], bool]

    @property
    def steps(self) -> Sequence[Step]:
        return self.turn.steps

    @property
    def around(self) -> Surroundings:
        return self.turn.around

    def quick(self) -> World:
        """The same with no trace, so that it learns nothing and finds nothing."""
        return replace(self, functions=self.functions.quick())

    def attempt(self, state: State, tracing: bool = False) -> Reconciled | Fatal:
        asked = replace(self.functions.asked, excuse=partial(self.has_made_up, state))
        functions = replace(self.functions, asked=asked)
        if tracing and functions.tracer:
            functions = replace(functions, ytt=functions.tracer)
        own = Listed([state.xr, *state.observed.values()], self.around.required)
        turn = self.turn._replace(state=state, around=replace(self.around, required=own))
        return turn.attempt(functions)

    def apply(self, state: State, result: Reconciled | Fatal) -> Applied:
        return cluster.apply(state, result, self.around)


class Tried(NamedTuple):
    state: State
    """With what the providers reported."""

    result: Reconciled | Fatal
    """Of the embedded engine, which alone can trace."""

    seen: Sequence[Seen]


class Discovery:
    def __init__(self, world: World, provided: Collection[str]) -> None:
        """`provided` has the keys of the resources that providers have seen to."""
        self._world, self._providers = world, world.providers
        self._provided = set(provided) - set(world.providers.nested)

    def run(self) -> Tried:
        for _ in range(_MAX_TRIES):
            self._probe()
            tried = self._try()
            if self._probes() or self._play(tried.state) is not tried.state:
                continue
            if not isinstance(tried.result, Fatal) or not self._mend(tried.result, tried.seen):
                break
        return tried

    def _play(self, state: State) -> State:
        return self._providers.play(state, self._provided)

    def _try(self) -> Tried:
        state = self._play(self._world.turn.state)
        result = self._world.attempt(state, tracing=True)
        return Tried(state, result, self._providers.learn(result.answers))

    def _probes(self) -> _Guess:
        """Each probe, with the shape that it gets afterwards."""
        return {
            (key, path): "string"
            for key in self._provided
            for path, shape in self._providers.shapes.get(key, {}).items()
            if shape == "probe"
        }

    def _probe(self) -> None:
        """With a map at each new path, a template shows whether it reads on below."""
        for _ in range(_MAX_TRIES):
            if not (probes := self._probes()):
                return
            self._try()
            self._set(probes)
        self._set(self._probes())

    def _set(self, guess: _Guess) -> None:
        for (key, path), shape in guess.items():
            self._providers.reshape(key, path, shape)
            if shape == "array":
                self._providers.reshape(key, (*path, "0"), "probe")

    def _mend(self, fatal: Fatal, seen: Sequence[Seen]) -> bool:
        """If a template failed on a placeholder, look for one with which it gets further."""
        for guess in self._guesses(_stop(fatal), seen):
            before = self._providers.snapshot()
            self._set(guess)
            self._probe()
            result = self._try().result
            if not isinstance(result, Fatal) or _is_further(result, fatal):
                return True
            self._providers.restore(before)
        return False

    def _guesses(self, stop: Stop, seen: Sequence[Seen]) -> Iterator[_Guess]:
        for paths in () if stop.is_deliberate else self._suspects(seen):
            if stop.missing_key:  # As in "{user}".format(**details), which looks nothing up.
                for size in (None, -1):
                    if maps := [(key, path[:size]) for key, path in paths if path[:size]]:
                        yield {(key, (*path, stop.missing_key)): "string" for key, path in maps}
                continue
            for shape in _OTHER_SHAPES:
                if paths[0][1][0] != CONNECTION or shape not in ("array", "object"):
                    yield dict.fromkeys(paths, shape)

    def _suspects(self, seen: Sequence[Seen]) -> list[list[tuple[str, Path]]]:
        """The string placeholders of each line that reads one, beginning with the last."""
        by_line: dict[tuple[str, int, Path], list[tuple[str, Path]]] = {}
        for key, whole, _, read in reversed(seen):
            shapes = self._providers.shapes.get(key, {})
            is_played = key in self._provided and self._providers.listed(key) is None
            for path in (whole, (*whole, "0")) if is_played else ():
                if shapes.get(path) == "string":
                    by_line.setdefault((read.file, read.line, path), []).append((key, path))
        return list(by_line.values())[:_MAX_SUSPECTS]


def _is_further(new: Fatal, old: Fatal) -> bool:
    """It is, if it reached a later step or line, or read more, or lacks only another key."""
    keys = _stop(new).missing_key, _stop(old).missing_key
    return _progress(new) > _progress(old) or (all(keys) and keys[0] != keys[1])


def _stop(fatal: Fatal) -> Stop:
    """A Fatal result that no error raised is one that a template or another function asked for."""
    stop = fatal.answers[-1].outcome.trace.stop if fatal.step else Stop()
    return stop or Stop(is_deliberate=True)


def _progress(fatal: Fatal) -> tuple[int, bool, int, int]:
    trace = fatal.answers[-1].outcome.trace
    steps = len(fatal.answers) + (fatal.step is None)
    line = next((line for each in _stop(fatal).causes for _, line in each.places), 0)
    return steps, bool(trace.documents), line, len(trace.reads)
