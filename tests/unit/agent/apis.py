"""Run a test on each way of calling a model, with the `speaking` fixture."""

import pytest

BOTH_APIS = pytest.mark.parametrize("api", ["chat", "responses"])
STREAMED_OR_NOT = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
