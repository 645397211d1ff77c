"""For a pytest in a process of its own: `-p` with this module gives it the scripted models."""

import pytest

from tests.support.scripted import script_the_models

script_the_models(pytest.MonkeyPatch(), [])
