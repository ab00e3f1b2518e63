"""The system's fonts for the characters that matplotlib's own font lacks, such as Chinese."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FaceFlags, FT2Font

DEFAULT = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """The default font, and then one for each character that is still missing, if there is any."""
    fonts = [font_manager.get_font(font_manager.findfont(DEFAULT))]
    for code in sorted({ord(mark) for mark in text if mark.isprintable()}):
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
