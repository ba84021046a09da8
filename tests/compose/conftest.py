import pytest

from function.compose import Composer, Config
from tests.compose import harness


class Function:
    """Call it with a request, or with the arguments of `harness.request`."""

    def __init__(self, **settings):
        self.settings = settings
        self.composer = Composer(Config(**settings))

    def __call__(self, template=None, **arguments):
        is_request = hasattr(template, "SerializeToString")
        request = template if is_request else harness.request(template, **arguments)
        return harness.Answer(self.composer.run(request.SerializeToString()))

    def configured(self, **settings):
        return Function(**self.settings, **settings)


@pytest.fixture(scope="module", params=["embedded", "binary"])
def run(request):
    """The function, under each engine in turn."""
    if request.param == "embedded":
        return Function()
    return Function(ytt_binary=str(request.getfixturevalue("ytt_binary")))


@pytest.fixture(scope="module")
def embedded():
    return Function()
