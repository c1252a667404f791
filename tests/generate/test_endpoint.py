"""The images endpoint, against a server on loopback."""

import base64
import io
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import WORDS, assert_says, jsonl, picture, report, run, scores, serving

from glyphgate.client import Client

KEY = "sk-a-secret-for-this-test"
BLOCKED = 400, {}, {"error": {"code": "moderation_blocked", "message": "not allowed"}}


def png(text):
    image = io.BytesIO()
    picture(text).save(image, "PNG")
    return image.getvalue()


def drawn(asked):
    return 200, {}, {"data": [{"b64_json": base64.b64encode(png(asked.body["prompt"])).decode()}]}


def after(*answers):
    waiting = list(answers)
    return lambda asked: waiting.pop(0) if waiting else drawn(asked)


def prompts(words):
    return jsonl("m.jsonl", ({"id": word, "text": word, "prompt": word} for word in words))


def garden(server, **settings):
    return scores(prompts(["garden"]), generator=f"openai:{server.url}/v1", **settings)["garden"]


def generating(server, words, *options):
    return run(prompts(words), f"--generator=openai:{server.url}/v1", *options)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setenv("GLYPHGATE_API_KEY", KEY)
    waited = []
    clock = type("Clock", (), {"sleep": staticmethod(waited.append), "time": time.time})
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return waited


def test_retries_wait_as_long_as_the_server_says(waits):
    retry_headers = (
        {"Retry-After": "7"},
        {"Retry-After": "0.25"},
        {"retry-after-ms": "20", "Retry-After": "1"},
    )
    with serving(after(*((429, headers, {}) for headers in retry_headers))) as server:
        found = garden(server, generator_options=["model=m"], size="320x96")
    assert (found.word_acc, waits) == (100, [7, 0.25, 0.02])
    asked = server.asked[-1]
    assert (asked.path, asked.headers["Authorization"]) == (
        "/v1/images/generations",
        f"Bearer {KEY}",
    )
    assert (asked.body["model"], asked.body["size"]) == ("m", "320x96")


@pytest.mark.parametrize(("status", "tries"), [(500, 5), (403, 1)])
def test_retries_are_bounded_and_the_error_has_the_servers_reason(status, tries):
    with serving(lambda _: (status, {}, {"error": {"message": "not verified"}})) as server:
        assert f"answered {status}: not verified" in garden(server).error
    assert len(server.asked) == tries


@pytest.mark.parametrize(
    ("status", "advice", "tries"), [(500, "false", 1), (429, "false", 1), (409, "true", 5)]
)
def test_a_server_may_say_whether_to_retry(status, advice, tries):
    with serving(lambda _: (status, {"x-should-retry": advice}, {"error": "busy"})) as server:
        assert "busy" in garden(server).error
    assert len(server.asked) == tries


def test_a_rate_limit_with_no_time_is_waited_out_for_over_a_minute(waits):
    with serving(lambda asked: (429, {}, {}) if sum(waits) < 61 else drawn(asked)) as server:
        assert garden(server).spelling == 100
    waits.clear()
    with serving(lambda _: (429, {}, {})) as server:
        assert "429" in garden(server).error
    assert sum(waits) == 120


@pytest.mark.parametrize("status", [200, 400])
def test_azures_content_filter_is_a_refusal(status):
    with serving(lambda _: (status, {}, {"error": {"code": "contentFilter"}})) as server:
        assert garden(server, refused="zero").spelling == 0


@pytest.mark.parametrize(
    ("revised", "size", "remarks"),
    [
        (" garden\n", "320x96", []),
        (None, "64x64", ["64x64, and sent 320x96"]),
        ("A lush garden", "320x96", ["rewrote the prompt"]),
    ],
)
def test_a_rewritten_prompt_and_another_size_are_reported(revised, size, remarks):
    def answer(asked):
        status, headers, content = drawn(asked)
        content["data"][0]["revised_prompt"] = revised
        return status, headers, content

    with serving(answer) as server:
        generating(server, ["garden"], f"--size={size}").exits(0, *remarks)
    assert sum("The server" in note for note in report()["notes"]) == len(remarks)


@pytest.mark.parametrize(("status", "code"), [(200, 0), (400, 2), (401, 2)])
def test_the_key_is_written_nowhere(status, code):
    errors = [] if status == 200 else [(status, {}, {"error": f"not {KEY}"})]
    with serving(after(*errors)) as server:
        assert KEY not in generating(server, ["garden"]).exits(code).text
    assert not [p for p in Path().rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


@pytest.mark.parametrize(
    "link", ["/v1/images/7/content", "data:image/png;base64,{data}", "{other}/7"]
)
def test_links_are_followed_and_only_our_server_gets_the_key(link):
    file = 200, {}, png("garden")
    with serving(lambda _: file) as other:
        link = link.format(other=other.url, data=base64.b64encode(file[2]).decode())
        with serving(after((200, {}, {"data": [{"url": link}]}), file)) as server:
            assert garden(server).spelling == 100
    assert all(asked.headers["Authorization"] for asked in server.asked)
    assert not any(asked.headers["Authorization"] for asked in other.asked)


@pytest.mark.parametrize("file", [(404, {}, png("not found")), (200, {}, png("garden")[:900])])
def test_a_download_that_fails_is_no_output(file):
    with serving(after((200, {}, {"data": [{"url": "/7"}]}), file)) as server:
        assert garden(server).error
    assert not Path("garden.png").exists()


def test_requests_are_in_flight_together_and_a_resumed_run_buys_only_what_is_missing():
    together = threading.Barrier(4, timeout=20)

    def answer(asked):
        if len(server.asked) <= 8:
            together.wait()
            if asked.body["prompt"] == "bridge":
                return 400, {}, {}
        return drawn(asked)

    with serving(answer) as server:
        generating(server, WORDS).exits(2, "--resume")
        generating(server, WORDS, "--resume", "--min=spelling=100").exits(0, "1 made now, 7 reused")
    assert len(server.asked) == 9


def test_a_refused_prompt_is_no_verdict_unless_it_is_to_count_as_blank():
    with serving(
        lambda asked: BLOCKED if asked.body["prompt"] == "garden" else drawn(asked)
    ) as server:
        generating(server, WORDS[:2]).exits(2, "not allowed", "--refused zero")
        done = generating(server, WORDS[:2], "--refused=zero", "--min=spelling=50").exits(0)
    assert_says(done.last, "1 refused", "blank")
    assert report()["metrics"]["spelling"] == 50
    assert not Path("garden.png").exists()


@pytest.mark.parametrize(
    ("status", "workers"),
    [(401, "-n0"), (400, "-n0"), pytest.param(400, "-n2", marks=pytest.mark.full)],
)
def test_a_run_stops_when_every_sample_fails_alike(status, workers):
    def answer(_):
        time.sleep(0.05)
        return status, {}, {"error": {"message": f"no such model (request {len(server.asked)})"}}

    with serving(answer) as server:
        done = generating(server, [f"word{n}" for n in range(400)], workers).exits(2)
    assert "no such model" in done.last
    assert len(server.asked) < 100


def test_seeds_that_give_one_picture_are_pointed_out():
    with serving(drawn) as server:
        generating(server, ["garden"], "--seeds=2").exits(0).says(
            "identical", "garden_1", "garden_0"
        )


@pytest.mark.parametrize(
    ("url", "base", "key"),
    [
        ("https://api.openai.com/v1", "", "openai"),
        ("https://EU.api.openai.com:443/v1", "", "openai"),
        ("http://api.openai.com/v1", "", KEY),
        ("https://api.openai.com.example.com/v1", "", KEY),
        ("https://example.com\\.api.openai.com/v1", "", KEY),
        ("https://example.com/api.openai.com", "", KEY),
        ("https://example.com/v1", "https://example.com/v1/", "openai"),
        ("https://example.com:8443/v1", "https://example.com/v1", KEY),
        ("http://example.com/v1", "https://example.com/v1", KEY),
    ],
)
def test_a_key_goes_only_to_its_own_service(url, base, key, monkeypatch):
    """No request leaves this process."""
    monkeypatch.setenv("OPENAI_API_KEY", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", base)
    client = Client(url, "/images/generations", 1)
    client._session = SimpleNamespace(
        request=lambda *_, headers, **__: SimpleNamespace(status_code=200, ok=True, sent=headers)
    )
    assert client.post({}).sent == {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize("option", ["--generator", "--ocr"])
def test_a_401_says_which_key_to_set(option, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("GLYPHGATE_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with serving(lambda _: (401, {}, {})) as server:
        done = run(jsonl("m.jsonl", [{"text": "a"}]), f"{option}=openai:{server.url}/v1")
    done.exits(2, "401", "set GLYPHGATE_API_KEY", "OPENAI_BASE_URL")
    assert [asked.headers["Authorization"] for asked in server.asked] == [None]
