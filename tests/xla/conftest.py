import pytest


@pytest.fixture(params=["custom call", "host callback"])
def lowering(request, monkeypatch):
    """Backends other than CPU and CUDA get the callback."""
    monkeypatch.setenv("ENVPOOL2_HOST_CALLBACK", "1" if request.param == "host callback" else "0")
