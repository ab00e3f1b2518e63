"""The fonts of figures: a small one for Latin text, and the system's for Chinese and the like.

A PDF file embeds a part of each font that it uses, and cutting that from the whole of DejaVu Sans
takes as long as drawing the figure. So latin.ttf is its Latin part, with its licence inside:

    pyftsubset DejaVuSans.ttf --unicodes=20-7e,a0-17f,2013-2026,2212 --layout-features='' \\
        --drop-tables+=MATH,GSUB,GPOS,GDEF --legacy-kern --name-IDs='*' --no-hinting
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FaceFlags, FT2Font

LATIN = "DejaVu Sans Latin"
_WHOLE = "DejaVu Sans"  # matplotlib's own, which has Arabic, Cyrillic, Greek and Hebrew
_LATIN_FILE = str(Path(__file__).with_name("latin.ttf"))
font_manager.fontManager.ttflist.append(
    font_manager.FontEntry(fname=_LATIN_FILE, name=LATIN, size="scalable")
)


def families_for(text: str) -> list[str]:
    """The Latin font if that will do, and else one for each character, if the system has one."""
    codes = sorted({ord(mark) for mark in text if mark.isprintable()})
    if all(map(font_manager.get_font(_LATIN_FILE).get_char_index, codes)):
        return [LATIN]
    fonts = [font_manager.get_font(font_manager.findfont(_WHOLE))]
    for code in codes:
        if not any(font.get_char_index(code) for font in fonts) and (path := _file_with(code)):
            font_manager.fontManager.addfont(path)  # its own list may be older than the font
            fonts.append(font_manager.get_font(path))
    return [font.family_name for font in fonts]


def _file_with(code: int) -> str | None:
    return next((path for path in _installed() if FT2Font(path).get_char_index(code)), None)


@cache
def _installed() -> list[str]:
    """The files of outline fonts, with regular sans-serif ones first."""
    ranked = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # a file that FreeType cannot open
            font = FT2Font(path)
            if FaceFlags.SCALABLE in font.face_flags and FaceFlags.COLOR not in font.face_flags:
                ranked.append((font.style_name != "Regular", "Sans" not in font.family_name, path))
    return [path for *_, path in sorted(ranked)]
