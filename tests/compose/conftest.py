import pytest

from function.compose import Composer, Config, Inspection, Workspace
from tests.compose import harness


class Function:
    """Call it with a request, or with the arguments of `harness.request`.

    It is called again for as long as it asks for more of what is in `required`.
    """

    def __init__(self, **settings):
        self.settings = settings
        left = dict(settings)
        self.asked, workspace = (
            kind(**{name: left.pop(name) for name in settings if name in kind.__annotations__})
            for kind in (Inspection, Workspace)
        )
        self.composer = Composer(Config(**left), workspace)

    def __call__(self, template=None, **arguments):
        is_request = hasattr(template, "SerializeToString")
        request = template if is_request else harness.request(template, **arguments)
        while True:
            answer = harness.Answer(
                self.composer.run(request.SerializeToString(), asked=self.asked)
            )
            if not harness.deliver(arguments.get("required") or {}, answer.message, request):
                return answer

    def configured(self, **settings):
        return Function(**self.settings, **settings)


@pytest.fixture(scope="module", params=["embedded", pytest.param("binary", marks=pytest.mark.slow)])
def run(request):
    """The function, under each engine in turn."""
    if request.param == "embedded":
        return Function()
    return Function(ytt_binary=str(request.getfixturevalue("ytt_binary")))


@pytest.fixture(scope="module")
def embedded():
    return Function()
