"""The list's search finds a word however it was typed, and no other word."""

import random
import unicodedata

import pytest

from research_gateway.pages.search import Search, fold


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cafe", "Café"),
        ("caf\u00e9", "cafe\u0301"),
        ("postgresql 17", "ＰｏｓｔｇｒｅＳＱＬ\u3000１７"),
        ("データベース", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("ガス", "カ\u3099ス"),
        ("パン", "ハ\u309cン"),
        ("한국", unicodedata.normalize("NFD", "한국")),
        ("STRASSE", "Straße"),
        ("istanbul", "İSTANBUL"),
        ("ISIK", "\u0131ş\u0131k"),
        ("ΟΔΟΣ", "οδός"),
        ("еще", "ещё"),
        ("lodz oresund da nang oeuvre", "Łódź Øresund Đà Nẵng Œuvre"),
        ("محمد", "مُحَمَّد"),
        ("الاسلام", "الإسـلام"),
        ("مكتبه علي", "مکتبة على"),
        ("2024", "٢٠٢٤"),
        ("שלום", "שָׁלוֹם"),
        ("\u095bरा", "ज\u093cरा"),
        ("co2 m2 office", "CO₂ m² oﬃce"),
        ("what's", "What\u2019s"),
        ('"idle sessions"', "“idle\u00a0sessions”"),
        ('"idle sessions"', "idle sessions"),
        ("2020-2024 e-mail", "2020\u20132024 e\u2011mail"),
        ("database", "data\u00adba\u200bse"),
    ],
)
def test_two_spellings_find_each_other(one, other):
    assert Search(one).finds(f"On {other}?")
    assert Search(other).finds(f"On {one}?")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("カス", "ガス"),
        ("スキ", "ｽｷﾞ"),
        ("バン", "パン"),
        ("काम", "कम"),
        ("दिन", "दान"),
        ("ข้าว", "ขาว"),
        ("하", "한"),
    ],
)
def test_a_mark_that_makes_another_word_counts(one, other):
    assert not Search(one).finds(other)
    assert not Search(other).finds(one)


def test_every_word_is_needed_in_any_order():
    assert Search("東京\u3000人口").finds("人口は東京で")
    assert not Search("東京\u3000人口").finds("東京の天気")
    assert Search(" ").finds("anything")


def test_case_and_normal_form_never_matter():
    chance = random.Random(16)
    letters = [chr(code) for code in (*range(0xC0, 0x500), *range(0x3041, 0x30FB), *range(0x1E00, 0x1F00))]
    letters = [it for it in letters if it.isalpha()]
    for _ in range(300):
        text = "".join(chance.choices(letters, k=6))
        forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
        assert {fold(it) for it in (*forms, text.upper(), text.lower())} == {fold(text)}, text
