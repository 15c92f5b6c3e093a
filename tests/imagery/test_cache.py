import os
from concurrent.futures import ThreadPoolExecutor

from rampgap.imagery.cache import Cache


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_it_stays_under_its_cap_and_keeps_what_is_in_use(cache_folder, monkeypatch):
    monkeypatch.setenv("RAMPGAP_CACHE_MB", "0.01")
    cache = Cache()
    cache.put("in use", b"wanted")
    for n in range(40):
        for path in files(cache_folder):  # Time passes, however coarse the file system's clock.
            os.utime(path, (0, path.stat().st_mtime - 10))
        assert cache.get("in use") == b"wanted"
        cache.put(str(n), bytes(900))
        assert sum(path.stat().st_size for path in files(cache_folder)) <= 10_000
    assert cache.get("0") is None
    assert Cache().get("39") == bytes(900)


def test_it_drops_only_its_own_files(cache_folder, monkeypatch):
    monkeypatch.setenv("RAMPGAP_CACHE_MB", "0.001")
    (cache_folder / "downloads").mkdir()
    (cache_folder / "downloads/thesis.doc").write_bytes(bytes(5000))
    Cache().put("key", b"content")
    assert (cache_folder / "downloads/thesis.doc").exists()


def test_a_cap_of_zero_turns_it_off(cache_folder, monkeypatch):
    monkeypatch.setenv("RAMPGAP_CACHE_MB", "0")
    Cache().put("key", b"content")
    assert not files(cache_folder)


def test_a_damaged_file_reads_as_absent(cache_folder):
    Cache().put("key", b"content")
    (path,) = files(cache_folder)
    path.write_bytes(path.read_bytes()[:-1])
    assert Cache().get("key") is None


def test_a_folder_that_cannot_be_written_warns_once(cache_folder, caplog):
    (cache_folder / "downloads").write_text("a file in the way")
    cache = Cache()
    cache.put("one", b"content")
    cache.put("two", b"content")
    assert cache.get("one") is None
    assert caplog.text.count("cannot be kept") == 1


def test_writers_at_once_never_show_a_part():
    def write_and_read(n):
        cache = Cache()
        cache.put("key", bytes([n]) * 100_000)
        return cache.get("key")

    with ThreadPoolExecutor(8) as pool:
        # On Windows, a file that is being replaced is a miss.
        hits = [*filter(None, pool.map(write_and_read, range(40))), Cache().get("key")]
        for content in hits:
            assert content == content[:1] * 100_000


def test_a_file_that_another_reader_holds_is_no_cause_for_a_warning(cache_folder, caplog):
    Cache().put("key", b"content")
    (path,) = files(cache_folder)
    with path.open("rb"):
        Cache().put("key", b"content")
    assert (files(cache_folder), Cache().get("key"), caplog.text) == ([path], b"content", "")
