"""Word keeps three languages and fonts for each run: for Latin, East Asian and complex scripts."""

import re
from collections.abc import Iterator
from functools import lru_cache

from research_core.prose.locales import Locale
from research_core.report.writers.docx.markup import NOTHING, Xml, element, flag, value

TEXT_FONT, CODE_FONT, _COMPLEX_FONT = "Calibri", "Consolas", "Arial"

EAST_ASIAN = re.compile(
    "[\u1100-\u11ff\u3000-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff00-\uffef\U00020000-\U0003134f]"
)
_INDIC_OR_THAI = "\u0900-\u109f\u1780-\u17ff"
COMPLEX = re.compile(f"([{_INDIC_OR_THAI}](?:[ \u200b-\u200d]*[{_INDIC_OR_THAI}])*)")
"""Stretches of the scripts that run left to right and that Word counts as complex."""

# Each with its Windows character set, by which a machine that lacks it picks another of the same language.
_EAST_ASIAN_FONTS = {
    "ja": ("Yu Gothic", "80"),
    "ko": ("Malgun Gothic", "81"),
    "zh": ("Microsoft YaHei", "86"),
    "zh-Hant": ("Microsoft JhengHei", "88"),
}
_COMPLEX_FONTS = {
    **dict.fromkeys(["hi", "mr", "ne", "bn", "gu", "pa", "kn", "ml", "si", "ta", "te"], "Nirmala UI"),
    **dict.fromkeys(["th", "lo", "km"], "Leelawadee UI"),
    "my": "Myanmar Text",
    "dv": "MV Boli",
}
# Word's proofing tools know a language only with its region.
_TAGS = """am-ET ar-SA bg-BG bn-IN cs-CZ da-DK de-DE dv-MV el-GR en-US es-ES fa-IR fi-FI fr-FR gu-IN he-IL
    hi-IN hu-HU hy-AM id-ID it-IT ja-JP ka-GE kk-KZ km-KH kn-IN ko-KR lo-LA ml-IN mr-IN my-MM nb-NO ne-NP
    nl-NL pa-IN pl-PL pt-BR ro-RO ru-RU si-LK sr-Cyrl-RS sv-SE ta-IN te-IN th-TH tr-TR uk-UA ur-PK vi-VN
    zh-CN"""
_WITH_REGION = {tag.split("-")[0]: tag for tag in _TAGS.split()} | {"zh-Hant": "zh-TW"}


def slot(locale: Locale) -> str:
    """The attribute of `w:lang` that holds this language."""
    if locale.tag in _EAST_ASIAN_FONTS:
        return "eastAsia"
    return "bidi" if locale.direction == "rtl" or locale.tag in _COMPLEX_FONTS else "val"


def tags(locale: Locale) -> dict[str, str]:
    """For the whole document. The Latin words among another script's are taken for English."""
    return {"val": "en-US"} | _tag(locale)


def defaults(locale: Locale) -> list[Xml]:
    fonts = {"ascii": TEXT_FONT, "hAnsi": TEXT_FONT, "cs": _COMPLEX_FONT} | _font(locale)
    return [element("rFonts", **fonts), element("lang", **tags(locale))]


@lru_cache(maxsize=200)
def formats(locale: Locale, report: Locale, *, is_east_asian: bool) -> tuple[Xml, Xml]:
    """What a run needs beyond the document's defaults."""
    is_foreign = locale.tag != report.tag and not _tag(locale).items() <= tags(report).items()
    fonts = _font(locale) if is_foreign else {}
    if is_east_asian and locale.tag != "ko":
        fonts["hint"] = "eastAsia"  # quotation marks and dashes are then full-width too
    return (
        element("rFonts", **fonts) if fonts else NOTHING,
        element("lang", **_tag(locale)) if is_foreign else NOTHING,
    )


def font_table() -> Iterator[Xml]:
    for name, charset in [(TEXT_FONT, "00"), (_COMPLEX_FONT, "00"), *_EAST_ASIAN_FONTS.values()]:
        yield element("font", value("charset", charset), value("family", "swiss"), name=name)
    fixed = [value("altName", "Courier New"), value("family", "modern"), value("pitch", "fixed")]
    yield element("font", *fixed, name=CODE_FONT)


def direction(locale: Locale) -> Xml:
    """For a paragraph or a section."""
    return flag("bidi", locale.direction == "rtl")


def _tag(locale: Locale) -> dict[str, str]:
    return {slot(locale): _WITH_REGION.get(locale.tag, locale.tag)} if locale.tag else {}


def _font(locale: Locale) -> dict[str, str]:
    if locale.tag in _EAST_ASIAN_FONTS:
        return {"eastAsia": _EAST_ASIAN_FONTS[locale.tag][0]}
    return {"cs": _COMPLEX_FONTS[locale.tag]} if locale.tag in _COMPLEX_FONTS else {}
