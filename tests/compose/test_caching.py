import pytest

from function.compose import Composer, Config, caching
from function.compose.limits import MIB
from tests.compose.harness import request, thing


def hits_in_turn(count, rounds=20):
    """The share of hits, after the first round, in a cache that has room for 20."""
    cache, hits = caching.Cache(20), 0
    for key in [*range(count)] * rounds:
        if cache.get(key):
            hits += 1
        else:
            cache.put(key, "value", 1)
    return hits / count / (rounds - 1)


@pytest.mark.parametrize(("count", "at_least"), [(20, 1), (21, 0.85), (25, 0.55), (40, 0.15)])
def test_a_cache_that_is_too_small_loses_its_hits_gradually(count, at_least):
    assert hits_in_turn(count) >= at_least


def test_idle_entries_go_first_and_keep_only_a_quarter(monkeypatch):
    cache = caching.Cache(20)
    for key in range(20):
        cache.put(key, "value", 1)
    later = caching.monotonic() + caching.IDLE_SECONDS
    monkeypatch.setattr(caching, "monotonic", lambda: later)
    cache.get(0)
    cache.put("new", "value", 1)
    assert [key for key in range(20) if cache.get(key)] == [0, 16, 17, 18, 19]
    assert cache.missed == 0


def outcomes(size, templates, rounds):
    composer = Composer(Config(cache_bytes=size))
    messages = [request(template).SerializeToString() for template in templates]
    return [[composer.run(message) for message in messages] for _ in range(rounds)]


def test_twenty_compositions_of_a_megabyte_stay_warm_with_the_default_memory():
    script = "script: |\n" + ("  " + "x" * 1021 + "\n") * 1024
    templates = [thing(f"a{n}") + script for n in range(20)]
    _, second = outcomes(caching.cache_bytes(512 * MIB), templates, rounds=2)
    assert [(each.was_cached, each.warning) for each in second] == [(True, "")] * 20


def test_a_cache_that_is_too_small_says_so_once():
    templates = [thing(f"a{n}") + f"text: {'x' * 100_000}\n" for n in range(12)]
    first, *later = outcomes(3 * MIB, templates, rounds=2)
    assert not any(each.warning for each in first)
    later = [each for one_round in later for each in one_round]
    assert 0 < sum(each.was_cached for each in later) < len(later)
    [warning] = filter(None, (each.warning for each in later))
    assert "raise --render-memory" in warning
