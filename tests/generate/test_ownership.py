"""An output belongs to one sample of one suite."""

import shutil
from pathlib import Path

import pytest
import warm
from support import Done, glyphgate, jsonl, picture, rows, run, scores

MODEL = """
from pathlib import Path
from glyphgate.generate.synthetic import render

def draw(request):
    assert not Path(f"broken {request.lines[0].text}").exists()
    print(request.lines[0].text, file=open("drawn", "a"))
    return render(request)
"""
GENERATING = {"generator": "python:model.py:draw", "size": "320x96"}
OPTIONS = [f"--{name}={value}" for name, value in GENERATING.items()]


@pytest.fixture(autouse=True)
def _two_lists(_own_folders):
    Path("model.py").write_text(MODEL)
    for name, word in (("a", "garden"), ("b", "market")):
        Path(f"{name}.txt").write_text(f'A sign "{word}"\n')


def reading(source, **settings):
    (score,) = scores(Path(source).absolute(), **settings).values()
    return score.error or score.reading


def with_markers(*markers, options=()):
    classes = (f"@pytest.mark.glyphgate({m})\nclass Test{n}: ..." for n, m in enumerate(markers))
    Path("test_two.py").write_text("\n".join(["import pytest", *classes]))
    words = [f"--glyphgate-{option[2:]}" for option in (*OPTIONS, "--metrics=text", *options)]
    return Done(*warm.call("pytest", ["test_two.py", *words]))


@pytest.mark.parametrize("how", ["together", "apart", "markers"])
def test_each_list_generates_into_a_folder_of_its_own(how):
    if how == "markers":
        with_markers('"a.txt"', '"b.txt"').exits(0)
    for suites in {"together": [["a.txt", "b.txt"]], "apart": [["a.txt"], ["b.txt"]]}.get(how, []):
        glyphgate("run", *suites, *OPTIONS, "--metrics=text").exits(0, "outputs are in outputs/")
    assert (reading("a.txt"), reading("b.txt")) == ("garden", "market")
    assert not list(Path().glob("*.png"))


def test_markers_that_make_other_outputs_of_one_list_get_a_folder_each():
    with_markers('"a.txt", seed=1', '"a.txt", seed=2').exits(0)
    assert len(list(Path("outputs").glob("a-txt-*/0000.png"))) == 2


@pytest.mark.parametrize("second", ['"b.txt"', '"a.txt", generator_options={"contrast": 0.5}'])
def test_markers_that_clash_in_a_named_folder_are_refused_before_any_work(second):
    with_markers('"a.txt"', second, options=["--outputs=shared"]).exits(2, "shared/0000")
    assert not Path("drawn").exists()


def test_suite_files_that_share_their_outputs_are_refused_together_and_apart():
    for name in "ab":
        Path(f"{name}.toml").write_text(f'samples = "{name}.txt"\noutputs = "shared"')
    glyphgate("run", "a.toml", "b.toml", *OPTIONS).exits(2, "a.toml and b.toml", "shared/0000")
    run("a.toml", *OPTIONS).exits(0)
    run("b.toml", *OPTIONS).exits(2).says("shared/0000", "suite a.toml", "--outputs")
    assert "another prompt" in reading("b.toml")
    assert reading("a.toml") == "garden"


def test_a_users_picture_is_not_scored_for_two_prompts_in_one_command():
    picture("garden").save("0000.png")
    glyphgate("run", "a.txt", "b.txt").exits(2).says("a.txt and b.txt", "output 0000", "its own")


def test_a_suite_keeps_its_outputs_when_it_is_edited_renamed_or_moved(monkeypatch):
    assert reading("a.txt", outputs="shared", **GENERATING) == "garden"
    Path("a.txt").write_text('A sign "window"\n')
    assert reading("a.txt", outputs="shared", **GENERATING) == "window"
    Path("a.txt").rename("c.txt")
    assert reading("c.txt", outputs="shared", checkpoint="v2", **GENERATING) == "window"
    shutil.copytree(".", "moved", ignore=shutil.ignore_patterns("moved"))
    monkeypatch.chdir("moved")
    Path("c.txt").write_text('A sign "bridge"\n')
    assert reading("c.txt", outputs="shared", **GENERATING) == "bridge"


@pytest.mark.parametrize(
    ("edited", "cause"),
    [
        ({"prompt": 'A sign "market"', "text": "market"}, "another prompt"),
        ({"prompt": 'A sign "garden"', "text": "market"}, "another text"),
        ({"text": "market"}, "another text"),
        ({"text": "garden", "subset": "new"}, None),
    ],
)
def test_an_output_is_not_scored_for_a_sample_that_was_edited_since(edited, cause):
    reading(jsonl("m.jsonl", [{"prompt": 'A sign "garden"', "text": "garden"}]), **GENERATING)
    done = run(jsonl("m.jsonl", [edited]))
    if cause:
        done.exits(2).says("0000.png", cause, "generator")
    else:
        done.exits(0, "1 found")


def test_generated_outputs_beside_the_users_own_must_be_chosen_between():
    reading("a.txt", **GENERATING)
    picture("gorden").save("0000.png")
    run("a.txt").exits(2, "outputs/a-txt", "0000.png", "--outputs")
    assert reading("a.txt", outputs=".") == "gorden"
    Path("0000.png").rename("outputs/0000.png")
    run("a.txt").exits(2, "outputs/0000.png")
    for name in ("one.png", "two.png"):
        picture("gorden").save(name)
    run("a.txt", "--match=order").exits(2, "one.png")


def test_the_synthetic_pictures_from_init_are_not_scored_as_a_models():
    glyphgate("init")
    run("glyphgate.toml", "--size=640x200").exits(0, "PASSED")
    suite = Path("glyphgate.toml")
    suite.write_text(suite.read_text().replace('generator = "synthetic"', ""))
    run(suite).exits(2).says("synthetic renderer", "your generator")
    for name, row in rows().items():
        picture(row["text"], (800, 96)).save(f"outputs/{name}.png")
    run(suite).exits(0, "PASSED")


def test_one_file_of_readings_does_not_serve_two_lists():
    jsonl("r.jsonl", [{"id": "0000", "reading": "garden"}])
    glyphgate("run", "a.txt", "b.txt", "--readings=r.jsonl").exits(2, "reading 0000", "its own")


def test_resuming_several_suites_makes_only_what_is_missing():
    words = "run", "a.txt", "b.txt", *OPTIONS, "--metrics=text"
    Path("broken market").touch()
    glyphgate(*words).exits(2)
    Path("broken market").unlink()
    glyphgate(*words, "--resume").exits(0)
    assert Path("drawn").read_text().split() == ["garden", "market"]


def test_a_suite_that_had_its_verdict_is_not_resumed_by_another_command():
    Path("broken market").touch()
    glyphgate("run", "a.txt", "b.txt", *OPTIONS, "--metrics=text").exits(2)
    run("a.txt", *OPTIONS, "--resume").exits(0, "1 made now")


def test_two_suite_files_of_one_list_do_not_share_an_unidentified_models_outputs():
    for name in ("one", "two"):
        Path(f"{name}.toml").write_text('samples = "a.txt"\noutputs = "shared"')
    run("one.toml", *OPTIONS).exits(0)
    run("two.toml", *OPTIONS).exits(2).says("shared/0000", "suite one.toml", "--outputs")


def test_test_modules_that_each_bring_a_model_get_a_folder_each():
    for name in ("one", "two"):
        Path(f"test_{name}.py").write_text(
            "import pytest\nfrom glyphgate.generate.synthetic import render\n"
            'pytestmark = pytest.mark.glyphgate("a.txt", size="320x96", metrics="text")\n'
            '@pytest.fixture(scope="session")\ndef glyphgate_generator(): return render'
        )
        Done(*warm.call("pytest", [f"test_{name}.py"])).exits(0, f"-test_{name}.")
    assert len(list(Path("outputs").glob("*/0000.png"))) == 2


def test_another_lists_output_is_refused_through_its_path_and_through_its_reading():
    run("a.txt", *OPTIONS, out="a").exits(0)
    run("b.txt", "--readings=a/samples.jsonl").exits(2, "for another prompt")
    row = {"prompt": 'A sign "market"', "output": "outputs/a-txt/0000.png"}
    assert "another prompt" in reading(jsonl("m.jsonl", [row]))


@pytest.mark.parametrize("suffix", [".png", ".mkv"])
@pytest.mark.parametrize("step", [1, 2])
def test_an_interrupt_while_an_output_is_replaced_leaves_one_that_is_ours(
    suffix, step, monkeypatch
):
    settings = {"protocol": "text-animator", "outputs": "made", **GENERATING}
    reading("a.txt", length=1, **settings)
    replace, moved = Path.replace, []

    def interrupted(path, target):
        if Path(target).name == f"0000{suffix}" or Path(target).suffix == ".json":
            moved.append(target)
            if len(moved) == step:
                raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            reading("a.txt", length=1 if suffix == ".png" else 2, seed=1, **settings)
    assert Path("made/0000.png").exists()
    assert reading("a.txt", length=2, **settings) == "garden"
    assert [path.name for path in Path("made").glob("0000.*")] == ["0000.mkv"]
