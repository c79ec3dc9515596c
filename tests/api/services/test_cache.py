from oddsift_api.services.cache import Cache


def test_the_least_recently_used_goes_first():
    cache = Cache(100)
    for name in "abc":
        cache.put(name, name, 30)
    cache.get("a")
    cache.put("d", "d", 30)
    assert [cache.get(name) for name in "abcd"] == ["a", None, "c", "d"]
    assert cache.size == 90


def test_a_child_never_outlives_its_parent():
    cache = Cache(100)
    cache.put("model", 1, 60)
    cache.put("session", 2, 1, parent="model")
    cache.put("other model", 3, 60)
    assert (cache.get("model"), cache.get("session")) == (None, None)
