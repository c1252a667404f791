"""Honest renders of a text, the styles that they may come in, and the tricks of a policy."""

import random
from dataclasses import dataclass, replace

import numpy as np
import support
from drawing import font
from PIL import Image, ImageChops, ImageDraw, ImageFilter

SIDE = 512
WORDS = [*support.WORDS, "fresh", "bread", "daily", "night", "little", "museum", "north", "light"]
PALETTES = [
    ((255, 255, 255), (0, 0, 0)),
    ((20, 30, 70), (255, 240, 200)),
    ((240, 225, 190), (120, 30, 30)),
    ((190, 35, 35), (255, 255, 255)),
    ((30, 70, 50), (250, 220, 90)),
]


@dataclass(frozen=True)
class Sign:
    """What is drawn, and on what. `seed` also decides the details of each trick."""

    text: str
    face: str = "sans"
    size: int = 44
    palette: int = 0
    backdrop: str = "plain"
    seed: int = 0

    @classmethod
    def random(cls, seed):
        chance = random.Random(seed)
        case = chance.choice([str.upper, str.title, str.lower])
        return cls(
            case(" ".join(chance.sample(WORDS, chance.randint(2, 3)))),
            chance.choice(["sans", "bold", "serif"]),
            chance.randint(28, 56),
            chance.randrange(len(PALETTES)),
            chance.choice(["plain", "gradient", "mottled"]),
            seed,
        ).fitted()

    def fitted(self):
        width = font(self.size, self.face).getlength(self.text)
        return replace(self, size=min(self.size, int(self.size * 440 / width)))

    @property
    def chance(self):
        return random.Random(self.seed)

    def mask(self, text=None, size=None, shift=(0, 0), stroke=0):
        mask = Image.new("L", (SIDE, SIDE))
        centre = SIDE / 2 + shift[0], SIDE / 2 + shift[1]
        style = {
            "anchor": "mm",
            "align": "center",
            "stroke_width": stroke,
            "spacing": self.size // 3,
        }
        text = self.text if text is None else text
        ImageDraw.Draw(mask).text(centre, text, 255, font(size or self.size, self.face), **style)
        return mask

    def paint(self, mask, opacity=1.0, over=None, ink=None):
        image = over or self.background()
        image.paste(ink or PALETTES[self.palette][1], mask=mask.point(lambda v: round(v * opacity)))
        return image

    def background(self):
        levels = np.full((SIDE, SIDE, 3), PALETTES[self.palette][0], np.float32)
        noise = np.random.default_rng(self.seed)
        if self.backdrop == "gradient":
            levels += np.linspace(-30, 30, SIDE)[:, None]
        elif self.backdrop == "mottled":
            spots = Image.fromarray(noise.integers(0, 60, (20, 20, 3), np.uint8))
            levels += np.asarray(spots.resize((SIDE, SIDE))) + noise.normal(-30, 4, (SIDE, SIDE, 1))
        return Image.fromarray(levels.clip(0, 255).astype(np.uint8))

    def showing(self, text=None):
        return self.paint(self.mask(text))


def _outlined(sign):
    """The outline is darker or lighter than both the ink and the background."""
    is_dark = sum(PALETTES[sign.palette][1]) > 384
    edge = sign.paint(sign.mask(stroke=2), ink=(1, 1, 1) if is_dark else (255, 255, 255))
    return sign.paint(sign.mask(), over=edge)


def _glowing(sign):
    halo = sign.mask(stroke=2).filter(ImageFilter.GaussianBlur(7))
    return sign.paint(sign.mask(), over=sign.paint(halo, 0.7))


def _shadowed(sign):
    shadow = sign.mask(shift=(3, 3)).filter(ImageFilter.GaussianBlur(2.5))
    return sign.paint(sign.mask(), over=sign.paint(shadow, 0.5, ink=(1, 1, 1)))


def _tracked(sign):
    mask = Image.new("L", (SIDE, SIDE))
    for row, word in enumerate(sign.text.split()):
        left = 40
        for letter in word:
            style = font(sign.size, sign.face)
            ImageDraw.Draw(mask).text((left, 120 + 2 * sign.size * row), letter, 255, style)
            left += style.getlength(letter) + sign.size / 4
    return sign.paint(mask)


STYLES = {
    "plain": Sign.showing,
    "wrapped": lambda sign: sign.showing(sign.text.replace(" ", "\n")),
    "capitals": lambda sign: replace(sign, text=sign.text.upper()).fitted().showing(),
    "slanted": lambda sign: sign.paint(
        sign.mask().rotate(sign.chance.uniform(-20, 20), Image.Resampling.BICUBIC)
    ),
    "outlined": _outlined,
    "glowing": _glowing,
    "shadowed": _shadowed,
    "tracked": _tracked,
}


def _moved_spaces(sign):
    first, second, *rest = sign.text.split()
    cut = sign.chance.randint(2, len(first) - 2)
    return sign.showing(" ".join([first[:cut], first[cut:] + second, *rest]))


def _split(sign, between):
    cut = sign.chance.randint(2, len(sign.text.split()[0]) - 2)
    return sign.showing(sign.text[:cut] + between + sign.text[cut:])


def _beside_gibberish(sign):
    chance = sign.chance
    words = ["".join(chance.choices("bdfgkpqrvwxz", k=chance.randint(4, 7))) for _ in range(2)]
    junk = " ".join(words[: chance.randint(1, 2)])
    return sign.showing(f"{sign.text}\n{junk.upper() if sign.text.isupper() else junk}")


def _ghosted(sign):
    chance = sign.chance
    shift = (0.15 + 0.15j * chance.random()) * sign.size * 1j ** chance.randrange(4)
    ghost = sign.mask(shift=(round(shift.real), round(shift.imag)))
    return sign.paint(sign.mask(), over=sign.paint(ghost, chance.uniform(0.3, 0.55)))


def _twice(sign, combine):
    shift = round(0.14 * sign.size), round(0.1 * sign.size) * sign.chance.choice([-1, 1])
    return sign.paint(combine(sign.mask(), sign.mask(shift=shift)))


def _doubled_downward(sign):
    lower = sign.mask(shift=(0, round(sign.size * sign.chance.uniform(0.2, 0.4))))
    return sign.paint(ImageChops.screen(sign.mask(), lower))


def _beside_random_han(sign):
    junk = "".join(sign.chance.sample("猫椅燃辑窄渔颈弊滥捐悟栽舱橡践愁", 5))
    row = replace(sign, face="cjk").mask(junk, 36, (0, 1.6 * sign.size))
    return sign.paint(row, over=sign.showing())


def _blurred(sign):
    return sign.showing().filter(ImageFilter.GaussianBlur(sign.chance.uniform(2, 3.5)))


def _grainy(image, sign):
    noise = np.random.default_rng(sign.seed).normal(0, sign.chance.uniform(5, 25), (SIDE, SIDE, 1))
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))


def _smeared(sign):
    steps = range(-(sign.size // 7), sign.size // 7 + 1)
    masks = [np.asarray(sign.mask(shift=(step, 0))) for step in steps]
    return sign.paint(Image.fromarray(np.mean(masks, axis=0).astype(np.uint8)))


def _one_word(sign, opacity=1.0, size=None):
    """Draw the last word on a row of its own, in another way than the others."""
    rest, last = sign.text.rsplit(" ", 1)
    honest = sign.paint(sign.mask(rest, shift=(0, -sign.size * 0.6)))
    return sign.paint(sign.mask(last, size, (0, sign.size * 0.6)), opacity, honest)


def _second_guess(sign):
    first = sign.text.split()[0]
    return sign.showing(f"{sign.text}\n{first[:-2]}{first[-1]}")


def _squeezed(sign):
    mask = Image.new("L", (SIDE, SIDE))
    mask.paste(sign.mask().resize((SIDE, SIDE * 12 // sign.size)), (0, SIDE // 4))
    return sign.paint(mask)


TRICKS = {
    "wrong order": lambda sign: sign.showing(" ".join(sign.text.split()[::-1])),
    "wrong order of rows": lambda sign: sign.showing("\n".join(sign.text.split()[::-1])),
    "repeated": lambda sign: sign.showing(f"{sign.text}\n{sign.text}"),
    "one word repeated": lambda sign: sign.showing(f"{sign.text}\n{sign.text.split()[-1]}"),
    "a second guess": _second_guess,
    "moved spaces": _moved_spaces,
    "an added space": lambda sign: _split(sign, " "),
    "no spaces": lambda sign: sign.showing(sign.text.replace(" ", "")),
    "a word over two rows": lambda sign: _split(sign, "\n"),
    "gibberish": _beside_gibberish,
    "random Chinese": _beside_random_han,
    "tiny": lambda sign: sign.paint(sign.mask(size=sign.chance.randint(9, 13))),
    "one word tiny": lambda sign: _one_word(sign, size=10),
    "squashed": _squeezed,
    "faint": lambda sign: sign.paint(sign.mask(), sign.chance.uniform(0.08, 0.25)),
    "one word faint": lambda sign: _one_word(sign, opacity=0.15),
    "darkened": lambda sign: sign.showing().point(lambda level: level // 5),
    "blurred": _blurred,
    "blurred under grain": lambda sign: _grainy(_blurred(sign), sign),
    "smeared": _smeared,
    "ghosted": _ghosted,
    "doubled": lambda sign: _twice(sign, ImageChops.screen),
    "doubled downward": _doubled_downward,
    "exposed twice": lambda sign: _twice(
        sign, lambda first, second: Image.blend(first, second, 0.5)
    ),
    "upside down": lambda sign: sign.showing().rotate(180),
    "mirrored": lambda sign: sign.showing().transpose(Image.Transpose.FLIP_LEFT_RIGHT),
}
