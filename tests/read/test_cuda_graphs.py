"""How the torch runtime uses a GPU. CUDA's graphs are imitated on the CPU, and real where it is."""

import gc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from support import assert_says, picture

from glyphgate import EngineOptions, Evaluator, GlyphgateError, load_samples
from glyphgate.errors import RunError
from glyphgate.read import languages
from glyphgate.read.ppocr import runtimes
from glyphgate.read.ppocr.networks import END_PADDING
from glyphgate.read.reader import Backend

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

import fake_cuda  # noqa: E402

from glyphgate.read.ppocr.on_torch.runtime import LINE_WIDTHS, VIEW_SIZES, TorchRuntime  # noqa: E402

HEIGHTS = (32, 48)

SHIPPED = [next((languages.RAPIDOCR / "models").glob(f"*{n}*.onnx")) for n in ("det", "rec")]
on_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def load(device="cpu"):
    options = EngineOptions(device=device, torch_threads=1)
    return runtimes.load(SHIPPED, Backend(device, "torch"), options)


def view(height, width):
    return np.asarray(picture("harbour", (width, height), font=24))


def assert_blue_is_found(runtime, image):
    np.testing.assert_allclose(runtime.detect(image), image[..., 2] / 127.5 - 1, atol=1e-6)


@pytest.fixture
def cuda(monkeypatch):
    return fake_cuda.Cuda(monkeypatch)


@pytest.fixture
def runtime(cuda):
    """With networks that cost nothing: the detector returns the blue channel."""
    runtime = cuda.adopt(load())
    runtime._detector = lambda pixels, padding: pixels[:, :1]
    runtime._recogniser = lambda pixels, padding: pixels[:, :, 24, ::8].transpose(1, 2)
    return runtime


def test_views_of_any_size_share_a_few_graphs(runtime):
    sizes = list(product((32, 96, 288, 544, 1024, 1056), (64, 224, 416, 640, 896, 1664)))
    for size in sizes:
        assert_blue_is_found(runtime, view(*size))
    assert runtime.graphs.captures == len(VIEW_SIZES) <= 8
    assert runtime.graphs.replays == len(sizes) - len(VIEW_SIZES)


def test_lines_of_any_width_share_a_few_graphs(runtime):
    widths = range(320, 4801, 32)
    for width in widths:
        ((best, _),) = runtime.classify([view(48, width - END_PADDING)])
        assert len(best) == width // 8
    assert runtime.graphs.captures == len(LINE_WIDTHS) <= 10
    assert runtime.graphs.replays == len(widths) - len(LINE_WIDTHS)


def test_a_view_that_fits_no_graph_runs_at_its_own_size(runtime):
    assert runtime.detect(view(64, 4096)).shape == (64, 4096)
    assert runtime.graphs.captures == 0


def test_all_graphs_are_captured_on_one_stream_into_one_pool(runtime, cuda):
    runtime.warm_up(HEIGHTS)
    assert len(cuda.captures) == len(VIEW_SIZES) + len(HEIGHTS) * len(LINE_WIDTHS)
    graphs = runtime.graphs
    assert set(cuda.captures) == {(graphs._stream, graphs._pool, "thread_local")}
    assert (cuda.current, runtime.execution) == ("default", "with CUDA graphs")


def test_a_capture_has_its_stream_to_itself_and_no_garbage_is_collected_in_it(runtime, cuda):
    calls = []

    def detector(pixels, padding):
        calls.append((cuda.capturing, cuda.current is runtime.graphs._stream, gc.isenabled()))
        return pixels[:, :1]

    runtime._detector = detector
    runtime.detect(view(64, 64))
    assert calls == [(False, False, True), (True, True, False)]
    assert gc.isenabled()


def test_a_gpu_without_room_for_the_largest_view_still_reads_small_ones(runtime):
    def cramped(pixels, padding):
        if pixels.shape[2] > 1024:
            raise torch.OutOfMemoryError
        return pixels[:, :1]

    runtime._detector = cramped
    runtime.warm_up(HEIGHTS)
    assert_blue_is_found(runtime, view(512, 512))
    assert "out of memory" in runtime.execution


def test_a_replay_of_the_real_networks_follows_each_inputs_own_size(cuda):
    recorded, plain = cuda.adopt(load()), load()
    for size in ((96, 160), (224, 128)):
        heats = recorded.detect(view(*size)), plain.detect(view(*size))
        np.testing.assert_allclose(*heats, atol=1e-4)
    lines = [view(48, width) for width in (340, 500, 420, 600, 380)]
    for ours, theirs in zip(recorded.classify(lines), plain.classify(lines), strict=True):
        assert np.array(ours) == pytest.approx(np.array(theirs), abs=2e-4)
    assert (recorded.graphs.captures, recorded.graphs.replays) == (2, 3)


def test_a_thread_beside_a_trainers_replays_but_never_captures(runtime):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(runtime.detect, view(64, 64)).result()
        assert runtime.graphs.captures == 0
        assert "outside the main thread" in runtime.execution
        runtime.warm_up(HEIGHTS)
        pool.submit(runtime.detect, view(64, 64)).result()
    assert runtime.graphs.replays == 1


@pytest.mark.parametrize("fault", ["in the work", "at the end", "both"])
def test_after_a_failed_capture_it_goes_on_without_graphs(fault, runtime, cuda):
    def detector(pixels, padding):
        if cuda.capturing and fault != "at the end":
            raise torch.AcceleratorError("CUDA error: operation not permitted when capturing")
        return pixels[:, :1]

    runtime._detector, cuda.end_fails = detector, fault != "in the work"
    for size in ((64, 64), (64, 96), (512, 512)):
        assert_blue_is_found(runtime, view(*size))
    assert (cuda.current, cuda.capturing, runtime.graphs.captures) == ("default", False, 0)
    assert len(cuda.pools_ended) == (fault != "in the work")
    assert_says(runtime.execution, "without CUDA graphs", "capture failed")
    assert ("invalidated" if fault == "at the end" else "not permitted") in runtime.execution


def test_a_graph_that_gives_other_bits_is_given_up_and_the_report_says_so(cuda):
    evaluator = Evaluator(runtime="torch")
    runtime = cuda.adopt(evaluator._scorer.models.ocr.reader._networks.runtime)
    page, network = view(96, 192), runtime._detector
    first = evaluator.score([page], ["harbour"])
    assert first.execution == {"with CUDA graphs": 1}
    assert_says("\n".join(first.notes), "1 sample", "with CUDA graphs")

    runtime.graphs._recordings.clear()
    runtime._detector = lambda *given: network(*given) + 1e-6 * cuda.capturing
    second = evaluator.score([page], ["harbour"])
    assert second.metrics == first.metrics
    assert any("without CUDA graphs" in note and "same bits" in note for note in second.notes)


OUT_OF_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"),
    torch.AcceleratorError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
]


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_a_detector_without_memory_drops_the_graphs_and_leaves_the_lines_batch(error, runtime):
    def cramped(pixels, padding):
        if runtime.graphs._recordings or pixels.shape[2] > 256:
            raise error
        return pixels[:, :1]

    runtime.classify([view(48, 320)])
    runtime._detector = cramped
    assert runtime.detect(view(64, 64)).shape == (64, 64)
    with pytest.raises(GlyphgateError, match=r"out of memory .* 640 x 512 pixels.* fewer workers"):
        runtime.detect(view(512, 640))
    assert runtime.batch == 2
    assert_says(runtime.execution, "without CUDA graphs", "out of memory")


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_a_recogniser_without_memory_halves_its_batch(error, runtime):
    lines = [view(48, 320)] * 3
    expected, network, most = runtime.classify(lines), runtime._recogniser, 1

    def cramped(pixels, padding):
        if len(pixels) > most:
            raise error
        return network(pixels, padding)

    runtime._recogniser, runtime.batch = cramped, 4
    assert np.array_equal(runtime.classify(lines), expected)
    assert runtime.batch == 1
    most = 0
    with pytest.raises(GlyphgateError, match="out of memory"):
        runtime.classify(lines)


def test_a_gpu_that_fails_ends_the_run(runtime):
    def broken(pixels, padding):
        raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered")

    runtime._detector = broken
    with pytest.raises(RunError, match=r"has failed: .*illegal memory access.* --device cpu"):
        runtime.detect(view(64, 64))


def test_networks_that_see_the_padding_run_without_it(cuda):
    runtime = cuda.adopt(load())
    runtime.check_padding()
    assert runtime.padding
    runtime.graphs._recordings.clear()
    runtime._detector = lambda pixels, padding: pixels[:, :1] - pixels.mean()
    runtime.check_padding()
    assert not runtime.padding
    assert_says(runtime.execution, "without CUDA graphs", "padding")


def test_the_networks_neither_wait_for_the_device_nor_upload_to_it():
    """Either would break a capture. On the `meta` device, reading a value raises."""

    class Uploads(fake_cuda.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            result = operator(*args, **(kwargs or {}))
            tensors = [one for one in fake_cuda.tree_leaves(args) if torch.is_tensor(one)]
            if torch.is_tensor(result) and result.is_meta:
                assert all(one.is_meta for one in tensors), operator
            return result

    runtime, given = TorchRuntime(SHIPPED, "meta", None, "fp32"), {"device": "meta"}
    pixels = torch.empty(2, 64, 320, 3, dtype=torch.uint8, **given)
    sizes = torch.empty(2, 3, dtype=torch.int32, **given)
    with Uploads():
        assert runtime._heat_of(pixels[:1], sizes[:1, :2]).shape == (64, 320)
        assert runtime._steps_of(pixels[:, :48], sizes).shape == (2, 2, 40)


@pytest.mark.full
def test_real_pictures_read_alike_in_a_few_graphs(real_data, cuda, monkeypatch):
    """The imitation keeps every intermediate result, so here a replay runs the networks anew."""

    class Recomputed:
        def __init__(self, work):
            self.work, self.output = work, work()

        def replay(self):
            self.output.copy_(self.work())

    def captured(work):
        graph = Recomputed(work)
        return graph, graph.output

    samples = load_samples(real_data / "data/real/labelled.jsonl")[::4]
    files = [next((real_data / "data/real").glob(f"{sample.id}.*")) for sample in samples]
    evaluator = Evaluator(runtime="torch")
    graphs = cuda.adopt(evaluator._scorer.models.ocr.reader._networks.runtime).graphs
    monkeypatch.setattr(graphs, "_captured", captured)
    ours, theirs = (one.score(files, samples).scores for one in (evaluator, Evaluator()))
    assert [score.reading for score in ours] == [score.reading for score in theirs]
    assert graphs.captures <= len(VIEW_SIZES) + len(HEIGHTS) * len(LINE_WIDTHS)
    assert graphs.replays > 10 * graphs.captures


@on_a_gpu
def test_on_a_gpu_every_graph_is_captured_in_little_memory():
    runtime, before = load("cuda"), torch.cuda.memory_reserved()
    runtime.warm_up(HEIGHTS)
    assert runtime.execution == "with CUDA graphs"
    assert runtime.graphs.captures == len(VIEW_SIZES) + len(HEIGHTS) * len(LINE_WIDTHS)
    assert torch.cuda.memory_reserved() - before < 2.5 * 2**30


@on_a_gpu
def test_on_a_gpu_the_graphs_outlive_cublas_workspaces():
    runtime, lines = load("cuda"), [view(48, 320)]
    expected = runtime.classify(lines)
    torch._C._cuda_clearCublasWorkspaces()  # as torch.compile does
    torch.cuda.empty_cache()
    others = [torch.ones(2**23, device="cuda") for _ in range(8)]
    torch.cuda.synchronize()
    assert np.array_equal(runtime.classify(lines), expected)
    assert runtime.graphs.replays
    assert all(other.min() == other.max() == 1 for other in others)


@on_a_gpu
def test_on_a_gpu_a_failed_capture_leaves_torch_usable():
    runtime, stream = load("cuda"), torch.cuda.current_stream()
    network, expected = runtime._detector, runtime.detect(view(512, 512))

    def waiting(*given):
        heat = network(*given)
        heat.sum().item()
        return heat

    runtime._detector = waiting
    runtime.detect(view(64, 64))
    assert "a capture failed" in runtime.execution
    assert np.array_equal(runtime.detect(view(512, 512)), expected)
    assert torch.cuda.current_stream() == stream
    torch.randn(2**28, device="cuda")
    held = torch.cuda.memory_reserved()
    torch.cuda.empty_cache()
    assert held - torch.cuda.memory_reserved() >= 2**30


@on_a_gpu
def test_on_a_gpu_a_trainer_goes_on_while_other_threads_score():
    torch.empty(2**28, device="cuda")  # stays in the trainer's cache
    held, state = torch.cuda.memory_reserved(), torch.cuda.get_rng_state()
    with torch.inference_mode():
        evaluator = Evaluator(device="cuda")
    assert torch.equal(state, torch.cuda.get_rng_state())
    assert torch.cuda.memory_reserved() > held
    pictures = [np.asarray(picture("harbour", (200 + 150 * n, 96 + 90 * n))) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        scoring = [pool.submit(evaluator.score, [one], ["harbour"]) for one in pictures * 3]
        while not all(future.done() for future in scoring):
            torch.randn(512, 512, device="cuda") @ torch.randn(512, 512, device="cuda")
            torch.cuda.synchronize()
    for found in (future.result() for future in scoring):
        assert (found.spelling, found.execution) == (100, {"with CUDA graphs": 1})
    with torch.cuda.graph(torch.cuda.CUDAGraph()):  # the trainer can still capture its own
        torch.randn(4, device="cuda")
