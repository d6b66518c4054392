"""Cuts Noto Sans CJK down to the characters that the window uses.

Run it after changing a translation: python assets/fonts/subset.py FOLDER
FOLDER holds NotoSansCJK-Regular.ttc and NotoSansCJK-Bold.ttc (Debian: fonts-noto-cjk).
It needs fonttools.
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTCollection

HERE = Path(__file__).parent
LATIN = "".join(map(chr, [*range(0x20, 0x7F), *range(0xA0, 0x100)]))
ALWAYS = LATIN + "–…→简体中文繁體用户"


def translated(*languages: str) -> str:
    files = [file for name in languages for file in (HERE.parent / "locales" / name).glob("*.ftl")]
    return ALWAYS + "".join(file.read_text(encoding="utf-8") for file in files)


def everyday_characters() -> str:
    """Level 1 of GB 2312, for folder names on a system that has no Chinese font."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return "".join(code.decode("gb2312", errors="ignore") for code in codes)


def cut(collection: Path, region: str, characters: str, output: str) -> None:
    fonts = TTCollection(collection, recalcTimestamp=False).fonts
    font = next(font for font in fonts if font["name"].getDebugName(1) == f"Noto Sans CJK {region}")
    # Names 0, 13 and 14 are the copyright and the licence.
    options = subset.Options(layout_features=["kern"], hinting=False, name_IDs=[*range(7), 13, 14])
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=characters)
    subsetter.subset(font)
    font.save(HERE / output)


def main(folder: Path) -> None:
    for weight in ("Regular", "Bold"):
        collection = folder / f"NotoSansCJK-{weight}.ttc"
        cut(collection, "SC", translated("en", "zh-Hans"), f"hans-{weight.lower()}.otf")
        cut(collection, "TC", translated("zh-Hant"), f"hant-{weight.lower()}.otf")
    cut(folder / "NotoSansCJK-Regular.ttc", "SC", everyday_characters(), "common.otf")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
