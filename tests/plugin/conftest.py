import pytest
import warm
from support import readings

PLUGINS = "-pglyphgate.plugin.hooks", "-pxdist.plugin", "-psyrupy"
MARK = 'import pytest\npytestmark = pytest.mark.glyphgate("suite.toml")\n'


@pytest.fixture(params=["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def workers(request):
    return request.param


@pytest.fixture
def project(pytester):
    """Writes a suite of ten samples and a test module, and returns a way to run pytest."""

    def write(tests="", settings="", number=10, wrong=()):
        readings(number, wrong)
        pytester.makefile(
            ".toml", suite=f'samples = "read.jsonl"\nreadings = "read.jsonl"\n{settings}'
        )
        pytester.makepyfile(test_gate=MARK + tests)
        return pytest_run

    def pytest_run(*words, code, cold=False):
        words = "--disable-plugin-autoload", *PLUGINS, *words
        if cold:
            done = pytester.runpytest_subprocess(*words)
        else:
            status, text = warm.call("pytest", words)
            done = pytest.RunResult(status, text.splitlines(), [], 0)
        assert code in (done.ret, None), done.stdout.str()
        return done

    return write
