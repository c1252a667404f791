"""The text that a prompt asks for."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_sets import labelled_prompts, outcomes

from glyphgate.prompts.errors import AmbiguousError, NoTargetError, NoTextError
from glyphgate.prompts.target import find_target

OPEN = {
    "styles, fonts and titles": [
        'A poster in the style of "Blade Runner" that reads "OPEN"',
        'A sign that reads "OPEN", inspired by the film "Blade Runner"',
        'A "Blade Runner"-style poster that reads "OPEN"',
        'A sign like in "Casablanca" saying "OPEN"',
        'A sign "OPEN" in "Helvetica Neue" font',
        'A sign that says "OPEN" in the font "Comic Sans"',
        'A sign that says "OPEN", font: "Futura", style: "Bauhaus"',
        'A sign in a bold font "OPEN"',
        'A sign that says "OPEN" (meaning "come in")',
        "《银翼杀手》风格的海报，上面写着“OPEN”",
        "形态为【汽水瓶】，主标题“OPEN”",
    ],
    "cues that look like others": [
        'A poster in the style of Saul Bass titled "OPEN"',
        'A cloud that looks like the word "OPEN"',
        'Edit the sign so it says "OPEN" with the same font',
        'A climate change poster titled "OPEN" with a red border',
        'A do not disturb sign reading "OPEN"',
        'Don\'t forget the text "OPEN"',
        'A sign that says "OPEN". Render the text EXACTLY as written',
        'A sign that says "OPEN". The font is "Futura". Art style: "Art Deco"',
    ],
    "unwanted and old text": [
        'A sign that says "OPEN". The word "CLOSED" must not appear',
        'The sign currently says "CLOSED". Change it to "OPEN"',
        'A sign "OPEN"\nDo not include: "CLOSED", "SALE"',
        '{"old_text": "CLOSED", "text": {"content": "OPEN", "location": "top"}}',
        'A sign "OPEN", not "CLOSED"',
        'A sign "OPEN" instead of "CLOSED" or "SHUT"',
        'A sign "OPEN". Do not write the word "CLOSED"',
        'A sign with no text other than "OPEN"',
        "change 'CLOSED' to 'OPEN'",
        'Replace the text "CLOSED" on the door with the word "OPEN"',
        'Change the sign from "CLOSED" to "OPEN"',
        'The sign that says "CLOSED" should now read "OPEN"',
        "把“关门”改成“OPEN”",
    ],
    "second mentions": [
        'A sign "OPEN". The word "OPEN" glows',
        'A sign "OPEN". Make sure "OPEN" is legible',
        'A sign that says "OPEN". The sign says "Open" in neon',
        'The word "OPEN" where the "O" is a heart',
        'A sign "OPEN". Use a bold font for the text "OPEN"',
        'A sign "OPEN", spelled "O-P-E-N"',
        'A sign "OPEN". The letter "O" is a doughnut',
        'photo, a sign that says "OPEN", grain, poster art a sign that says "OPEN", flat',
    ],
    "marks that are no quotes": [
        'A 24" x 36" poster "OPEN"',
        'A 24"x36" poster "OPEN" in a 2" frame',
        "An '80s diner, a smilin' cook, a sign 'OPEN'",
        "A '69 Mustang by a sign 'OPEN', 6' tall",
        "A sign 'OPEN' for rock 'n' roll, 'til late",
        "【主体】一块招牌，写着“OPEN”。【风格】写实",
    ],
    "whole prompts in quotes, and JSON": [
        "\"A door marked 'OPEN'\"",
        '"A door marked "OPEN" at night"',
        '"A door marked \\"OPEN\\""',
        'Prompt: "A door marked ""OPEN"""',
        '{"scene": "a diner", "text": "OPEN", "font": "Futura", "negative_prompt": "\'CLOSED\'"}',
        '{"prompt": "A door marked \'OPEN\'", "style": "photo"}',
        '{"sign": {"content": "OPEN", "color": "red"}, "mood": "calm", "text": "none"}',
        '{"about": "A sign \'OPEN\'", "parts": [{"type": "text", "text": "OPEN", "desc": "red"}]}',
        'Draw this:\n```json\n{"signText": "OPEN"}\n```',
        '{masterpiece}, a sign "OPEN"',
    ],
    "syntax": [
        'A sign \\"OPEN\\"',
        'A sign "(OPEN:1.3)" <lora:neon:0.8>',
        'A sign "((OPEN))"',
        '(a sign "(OPEN)1.2":1.4)',
        'A sign "OPEN" --ar 3:2 --no "blur"',
        'A sign "OPEN", Negative prompt: "blur", Steps: 20, Lora hashes: "a: b"',
        'A sign "OPEN" | negative: "blur"',
        'Negative prompt: "blur"\nPrompt: A sign "OPEN"',
    ],
    "other marks, and none": [
        "A sign that says `OPEN`",
        "招牌上写着《OPEN》",
        "招牌上写着【OPEN】",
        "【OPEN】的招牌",
        "招牌上写着：OPEN。",
        "a neon sign reading OPEN on a brick wall",
        "a door labelled OPEN, photorealistic",
        "The word OPEN glowing in the dark",
    ],
}


@pytest.mark.parametrize("prompt", [prompt for kind in OPEN.values() for prompt in kind])
def test_only_the_text_to_draw_is_the_target(prompt):
    assert find_target(prompt).lines == ["OPEN"]


@pytest.mark.parametrize(
    ("prompt", "target"),
    [
        ('A sign "OPEN" and "24/7"', ["OPEN", "24/7"]),
        ("A sign “Joe’s Café”, and ‘Don’t walk’", ["Joe’s Café", "Don’t walk"]),
        ("A baker's sign that says 'Joe's bread' in the kids' room", ["Joe's bread"]),
        ("The dogs' park with a sign 'Kids' Menu' above it", ["Kids' Menu"]),
        ("A 1980's poster of rock 'n' roll from the '70s: 'Rock 'n' Roll'", ["Rock 'n' Roll"]),
        ("Signs 'Apples' and 'Pears', and it's sunny", ["Apples", "Pears"]),
        ("招牌上写着“欢迎光临”，旁边是「开业」和‘特价’", ["欢迎光临", "开业", "特价"]),
        ('A 12" record labelled "Blue"', ["Blue"]),
        ("\"She said 'hi' twice\" on a wall", ["She said 'hi' twice"]),
        ("Ein Schild „Offen“, une affiche « Fermé »", ["Offen", "Fermé"]),
        ("A timer showing '10 Minutes' and a sign '80s Night'", ["10 Minutes", "80s Night"]),
        ('A sign "OPEN\\nLATE"', ["OPEN\nLATE"]),
        ('A sign "(OPEN:1.3) LATE"', ["OPEN LATE"]),
        ('A sign "Open (9:30) \\(daily\\)"', ["Open (9:30) (daily)"]),
        ('A screen "C:\\new"', ["C:\\new"]),
        ('A sign "Avoid: sugar" and a mug "git --no pager"', ["Avoid: sugar", "git --no pager"]),
        ('A red sign that says "GO" and a blue sign that says "GO"', ["GO", "GO"]),
        ('A sign "GO" and a door with the word "GO"', ["GO", "GO"]),
        ('A poster titled "Poetry Night" that reads "Friday"', ["Poetry Night", "Friday"]),
        ('A logo for a cafe called "Harbour"', ["Harbour"]),
        ('A "No Entry" sign and a mug with "Boss"', ["No Entry", "Boss"]),
        ('A sign "OPEN" and a door that says PUSH', ["OPEN", "PUSH"]),
        ("A sign that says Harbour Cafe above a door", ["Harbour Cafe"]),
        ("A sign that says fresh bread.", ["fresh bread"]),
        ("A cake with the word love on it", ["love"]),
        ('Replace "A1" with "B2" and "C3" with "D4"', ["B2", "D4"]),
        ('Title: "JAZZ"\nAvoid: clutter\nFooter: "Friday"', ["JAZZ", "Friday"]),
        ('A right turn sign that says "EXIT 9" next to a van reading "EAT"', ["EXIT 9", "EAT"]),
        ('A book cover titled "The Last Tide" by "Anna Reed"', ["The Last Tide", "Anna Reed"]),
        ("\"A sign that says 'Open'\", 4k, photorealistic", ["Open"]),
        ('"Fresh bread"', ["Fresh bread"]),
    ],
)
def test_the_target_is_whole(prompt, target):
    assert find_target(prompt).lines == target


@pytest.mark.parametrize(
    ("prompt", "named"),
    [
        ('A portrait of "Ada" holding a sign that says "OPEN"', "Ada.*picture is about"),
        ('A poster for the film "Jaws" that reads "OPEN"', "Jaws.*name of a work"),
        ('A "cyberpunk" street with a sign "OPEN"', "cyberpunk.*description"),
        ('A "cute" cat', "cute"),
        ('The text "OPEN" in "Helvetica"', "Helvetica.*font"),
        ('"Pikachu" holding a sign that says "HELLO"', "Pikachu"),
        ('A dog named "Max" wearing a cap', "Max.*name"),
        ('A girl reading "Middlemarch" in the park', "Middlemarch"),
        ("A sign that says BACK to school", "where the text.*ends"),
        ('A poster titled "Jazz", with the location "Old Town"', "Old Town.*setting"),
        ('"Blade Runner", rain, a sign that says "OPEN"', "Blade Runner"),
        ('A sign that says "OPEN" or "CLOSED"', "CLOSED.*alternative"),
        ('A woman says "hello" and waves', "hello.*speech"),
        ('A sign that says "{name}"', "placeholder"),
        ('A sign that says "[CITY]"', "placeholder"),
        ('A tag "(Price: 1.50)"', "weight"),
        ('"a cat on a sofa"', "whole prompt"),
        ('{"text": "OPEN", "style": ', "JSON"),
        ('{"title": "Diner at dusk", "text": "OPEN"}', "title"),
        ('{"text": "bold white letters"}', "description"),
        ('A sign "12" Pizza"', "never closed"),
        ("A '69 Mustang by a 6' sign 'OPEN'", "quotes or apostrophes"),
        ("A sign 'It said 'hi' twice'", "do not pair up"),
        ("A sign that says Back in five minutes", "where the text.*ends"),
        ("A sign that says OPEN late", "where the text.*ends"),
        ("A sign that says HELLO, world", "where the text.*ends"),
        ("A cake that says Happy Birthday, dear mom, 4k", "where the text.*ends"),
        ('A battery. Positive: "ANODE". Negative: "CATHODE".', "two prompts, or two texts"),
        ('A battery (positive: "ANODE", negative: "CATHODE")', "two prompts, or two texts"),
        ("A sign that says FAREWELL, Bob", "where the text.*ends"),
        ("【新品上市】海报，写着“五折”", "or a heading"),
        ("A sign that says OPEN, 4K", "where the text.*ends"),
        ("A sign that says something funny", "where the text.*ends"),
    ],
)
def test_what_could_mean_two_things_is_refused(prompt, named):
    with pytest.raises(AmbiguousError, match=named):
        find_target(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "A woman reading Middlemarch in the park",
        "A cat, no text, 4K",
        'A street in the style of "Blade Runner"',
        'A cat --no "text"',
        '{"subject": "a cat", "style": "photo"}',
        "",
    ],
)
def test_a_prompt_may_ask_for_no_text(prompt):
    with pytest.raises(NoTextError):
        find_target(prompt)


PIECES = [
    *"\"'“”‘’`《》【】(){}[]:,.\\\n| ",
    "sign ",
    "says ",
    "OPEN",
    "not ",
    "--no ",
    "1.3",
    "写着",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_prompt_gives_a_target_or_a_reason(prompt):
    try:
        lines = find_target(prompt).lines
    except NoTargetError as error:
        lines = [error.cause]
    assert lines
    assert all(lines)


@given(st.text("abcXYZ019 ,.!?&-%é欢", min_size=1).map(str.strip).filter(bool))
def test_a_cued_text_is_kept_as_it_is_typed(text):
    prompt = f'A poster in the style of "Blade Runner" that reads "{text}", at night'
    assert find_target(prompt) == ([text], [("Blade Runner", "a style")])
    assert find_target(json.dumps({"prompt": prompt})).lines == [text]


def test_real_prompts_get_their_labelled_target_or_none(real_data):
    counts = outcomes(labelled_prompts(real_data / "data")["real pictures"])
    assert counts["wrong"] == 0
    assert counts["right"] >= 53
