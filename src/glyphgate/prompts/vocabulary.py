"""The words with which prompts speak of text, as parts of regular expressions."""

from glyphgate.prompts.quotes import LETTER


def any_of(spaced: str, unspaced: str = "") -> str:
    """Join patterns that are listed with white space between them. In one, `_` is a space.

    Those of `spaced` must be whole words. Those of `unspaced` are Chinese or Japanese.
    """
    words = "|".join(spaced.split()).replace("_", "[ -]")
    whole_words = rf"(?<!{LETTER})(?:{words})(?!{LETTER})"
    return f"(?:{'|'.join([whole_words, *unspaced.split()])})"


# Verbs that introduce the very words of a text.
SAYS = any_of(
    "reads? reading says? saying stat(?:es?|ing) spell(?:s|ing)?(?:_out)? writes? writing"
    " label(?:l)?ed marked (?:sub|en)?titled captioned headlined",
    "写[着有上道了的]? 寫[著有]? [印刻标绣题配][着有] 标注[着为有]? 配文 题为",
)
# Verbs that put a text on something.
WRITTEN = any_of(
    "written printed engraved inscribed embroidered painted stamped carved etched embossed typed"
    " handwritten scrawled scribbled stencil(?:l)?ed emblazoned lettered spelled spelt displayed"
    " rendered overlaid superimposed appears? glows? glowing",
    "书写 印刷 雕刻 書[かいく] 書[寫道]",
)
# Verbs that may introduce a text, or anything else.
SHOWS = any_of(
    "display(?:s|ing)? show(?:s|ing|cas(?:es?|ing))? featur(?:es?|ing) list(?:s|ing|ed)?"
    " bear(?:s|ing) announc(?:es|ing) proclaim(?:s|ing) declar(?:es|ing) advertis(?:es|ing)"
    " indicat(?:es|ing) includ(?:es?|ing) contain(?:s|ing) highlight(?:s|ing)? adds?"
    " such_as",
    "显示 展示 呈现 强调 列出 列有 包括 包含 分别 依次 提示 说明 注明 标明 标出 例如",
)
# Nouns for a text.
WORDS = any_of(
    "texts? words? wording letters? lettering phrases? sentences? captions? (?:sub_?)?titles?"
    " (?:sub_?)?head(?:line|ing|er)s? footers? slogans? taglines? mottos? labels? messages?"
    " inscriptions? quotes? quotations? numbers? digits? names? dates? prices? typography"
    " calligraphy signatures? greetings? bullets? lines? paragraphs? subtexts? call_to_action"
    " engravings? epitaphs? mastheads?",
    "文[字本案] 字样 字[：:] [大小汉二三四个的]字 标[题语签] 口号 内容 正文 [中英]文 名称 タイトル",
)
# Nouns for what a text stands on.
CARRIERS = any_of(
    r"signs? signage signposts? posters? banners? \w*boards? cards? postcards? screens? buttons?"
    r" tags? stickers? badges? plaques? placards? \w*plates? logos? logotypes? wordmarks? neon"
    r" graffiti marquees? (?:t_|sweat)?shirts? hoodies? caps? mugs? cups? cakes? covers? menus?"
    " bubbles? notes? notices? flyers? slides? pages? tabs? box(?:es)? bottles? jars? bags?"
    " flags? ribbons? stamps? tattoos? doormats? storefronts? watermarks? sections? panels?"
    " patch(?:es)? crests? emblems? symbols? indicators? warnings? holograms? charts? markers?"
    " balloons? mats? bumpers? pillows? jerseys? aprons? tombstones? doors?",
    "招牌 牌[子上匾] [标路门告示]牌 海报 横幅 [黑白]板 看板 屏幕 按钮 封面 对联 气泡 卡片 菜单 板块"
    " 标[志识] 图表",
)
# Words that say how a text looks.
LETTERING = any_of(
    "bold italics? cursive regular fonts? typefaces? serif script capitals caps uppercase large"
    " small medium",
    "字体",
)
DETERMINER = any_of("an? the this that its his her their some very")
# Words that cannot be the noun which a quote before them describes.
FUNCTION_WORD = any_of(
    "in on at above below under underneath beneath over across against along alongside around"
    " behind beside between inside near next onto outside through atop within by for from of to"
    " with without and or but as that which while is are was were has have will should must"
)
