from marketday.web.cache import VersionCache, cached


def test_result_is_cached_by_arguments_for_one_version_of_the_store():
    calls = []

    @cached
    def square(cache, number):
        calls.append((cache.version[1], number))
        return number**2

    old, new = VersionCache(None, ("store", 1)), VersionCache(None, ("store", 2))
    assert [square(old, 2), square(old, 2), square(old, 3), square(new, 2)] == [4, 4, 9, 4]
    assert calls == [(1, 2), (1, 3), (2, 2)]
