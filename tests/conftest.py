import gc
import os

import pytest

pytest.register_assert_rewrite("harness")

gc.set_threshold(50_000)  # as in the product: loading and dispatch make many objects and little garbage

# Each test builds in its own temporary workspace, wherever the developer's own builds go.
for name in ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def user_cache(tmp_path_factory):
    """Tests leave the developer's own cache alone."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
