import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from marketday.analysis.cache import MemoCache


def test_least_recently_used_value_is_evicted_to_stay_within_the_size_limit():
    cache = MemoCache(5, len)
    for key in ("aa", "bb", "aa", "cc"):
        assert cache.get(key, lambda key=key: key) == key
    assert [key in cache for key in ("aa", "bb", "cc")] == [True, False, True]


def test_oversized_value_is_returned_and_evicts_nothing():
    cache = MemoCache(5, len)
    cache.get("small", lambda: "aa")
    assert cache.get("large", lambda: "too large") == "too large"
    assert "large" not in cache and "small" in cache


def test_threads_that_want_the_same_key_compute_it_once():
    cache, ready, calls = MemoCache(5), threading.Barrier(4), []

    def compute():
        calls.append(1)
        time.sleep(0.2)
        return "value"

    def get(_):
        ready.wait(10)
        return cache.get("key", compute)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(get, range(4))) == ["value"] * 4
    assert len(calls) == 1


def test_slow_computation_does_not_block_other_keys():
    cache, started, finish = MemoCache(5), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(cache.get, "slow", lambda: started.set() or finish.wait(10))
        started.wait(10)
        cache.get("quick", finish.set)
        assert slow.result() is True


def test_exception_is_not_cached_but_none_is():
    cache = MemoCache(5)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: None) is None
    assert cache.get("key", lambda: "computed again") is None
