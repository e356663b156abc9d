import pytest


@pytest.fixture(params=[60, 240])
def rate(request):
    return request.param
