"""Which way a language is written, and keeping a value whole inside a text of the other way."""

from unicodedata import bidirectional

# Subtags of a language tag, in lower case.
_SCRIPTS = {"adlm", "arab", "aran", "hebr", "mand", "nkoo", "rohg", "samr", "syrc", "thaa"}
_LANGUAGES = {
    *("ar", "acm", "aeb", "afb", "apc", "arb", "arq", "ars", "ary", "arz", "he", "iw", "yi"),
    *("fa", "pes", "prs", "glk", "lrc", "mzn", "azb", "bal", "ckb", "sdh", "ps", "ug"),
    *("ur", "ks", "pnb", "sd", "skr", "arc", "syr", "dv", "nqo", "rhg"),
}
_MARKS = {"ltr": "\N{LEFT-TO-RIGHT MARK}", "rtl": "\N{RIGHT-TO-LEFT MARK}"}


def direction_of(language: str) -> str:
    """HTML's `dir` for a language tag. A script in the tag decides, as in ku-Arab or ar-Latn."""
    name, _, rest = language.lower().replace("_", "-").partition("-")
    script = rest.partition("-")[0]
    has_script = len(script) == 4 and script.isalpha()
    return "rtl" if (script in _SCRIPTS if has_script else name in _LANGUAGES) else "ltr"


def isolated(value: str, text: str) -> str:
    """The value as it should stand in the text. Unicode's marks work in any format, and a title."""
    if value.isdecimal() or _has_right_to_left(value) == _has_right_to_left(text):
        return value
    return f"\N{FIRST STRONG ISOLATE}{value}\N{POP DIRECTIONAL ISOLATE}"


def main_direction(text: str, page: str) -> str:
    """That of most of the text's words; in a tie, the page's."""
    return max((page, *_MARKS), key=_directions(text).count)


def marked(text: str, page: str) -> str:
    """Browsers go by a text's first letter. A mark corrects them if most words differ."""
    if not _has_right_to_left(text):
        return text
    main = main_direction(text, page)
    return text if _directions(text)[:1] == [main] else _MARKS[main] + text


def _directions(text: str) -> list[str]:
    words = (word for word in text.split() if any(map(str.isalpha, word)))
    return ["rtl" if _has_right_to_left(word) else "ltr" for word in words]


def _has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(bidirectional(each) in ("R", "AL") for each in text)
