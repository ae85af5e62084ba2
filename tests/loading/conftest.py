import pytest

from loading.scenarios import load_scenarios


@pytest.fixture(scope="module")
def loaded(request, tmp_path_factory):
    return load_scenarios(request.module, tmp_path_factory.mktemp("scenarios"))
