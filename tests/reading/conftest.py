import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes under a name with no suffix, and gives the path."""

    def save(content):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
