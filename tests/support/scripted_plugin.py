"""Load this module with `-p` to give the scripted models to a pytest in another process."""

import pytest

from tests.support.scripted import script_the_models

script_the_models(pytest.MonkeyPatch(), [])
