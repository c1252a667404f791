import pytest
from support import readings

MARK = 'import pytest\npytestmark = pytest.mark.glyphgate("suite.toml")\n'


@pytest.fixture(params=["-n0", "-n2"])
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

    def pytest_run(*words, code):
        plugins = ("-pglyphgate.plugin.hooks", "-pxdist.plugin", "-psyrupy")
        done = pytester.runpytest_subprocess("--disable-plugin-autoload", *plugins, *words)
        assert done.ret == code
        return done

    return write
