import pytest


@pytest.fixture(autouse=True, scope="session")
def _keep_off_the_users_cache_and_token(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAMPGAP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MAPILLARY_TOKEN", raising=False)
        yield


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache of downloads."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("RAMPGAP_CACHE", str(folder))
    return folder
