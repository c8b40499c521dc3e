import pytest

from research_core.prose import locales
from tests.support import publications

SAYINGS = {
    "en": "The ferry leaves at seven, and it is closed in a storm.",
    "de": "Die Fähre legt um sieben ab und ist bei Sturm nicht in Betrieb.",
    "fr": "Le ferry part à sept heures et ne circule pas en cas de tempête.",
    "es": "El ferry sale a las siete y no navega con tormenta, pero es puntual.",
    "pt": "A balsa sai às sete e não navega com tempestade, mas é pontual.",
    "sv": "Färjan går klockan sju och är inte i trafik när det blåser.",
    "da": "Færgen sejler klokken syv og er ikke i drift på grund af storm.",
    "nb": "Fergen går klokken sju og er ikke i drift på grunn av storm.",
    "ru": "Паром выходит в семь, и это единственный рейс.",
    "uk": "Пором відходить о сьомій, і це єдиний рейс.",
    "bg": "Фериботът тръгва в седем и не пътува при буря.",
    "ar": "PostgreSQL هي قاعدة بيانات مفتوحة المصدر.",
    "fa": "PostgreSQL یک پایگاه داده متن‌باز است که رایگان است.",
    "ur": "یہ کشتی صبح سات بجے چلتی ہے اور طوفان میں نہیں چلتی۔",
    "he": "PostgreSQL הוא מסד נתונים בקוד פתוח.",
    "ja": "PostgreSQLのidle_session_timeoutは接続を切断します。",
    "zh": "渡轮七点出发，遇到风暴时停运。",
    "zh-Hant": "渡輪七點出發，遇到風暴時停運。",
    "ko": "PostgreSQL은 오픈 소스 데이터베이스입니다.",
    "hi": "नौका सात बजे चलती है और तूफ़ान में बंद रहती है।",
    "th": "เรือออกเวลาเจ็ดโมงเช้า",
}


def locale_of(markdown):
    return publications.publication("", markdown, ["A title in English"]).locale


@pytest.mark.parametrize("tag", SAYINGS)
def test_a_report_has_the_tag_and_direction_of_its_language(tag):
    found = locale_of(f"{SAYINGS[tag]} [1]\n\n**This report was cut off before it came to its end.**")
    assert (found.tag, found.direction) == (tag, "rtl" if tag in ("ar", "fa", "ur", "he") else "ltr")


def test_code_and_tables_of_names_do_not_outvote_the_prose():
    table = "| Engine | Version |\n|-|-|\n" + "| PostgreSQL Server | Release Candidate [1] |\n" * 20
    code = "```\n" + "select the rows that are in it\n" * 20 + "```"
    assert locale_of(f"{SAYINGS['ar']} [1]\n\n{table}\n{code}").tag == "ar"


def test_a_quotation_does_not_turn_the_report():
    assert locale_of(f"{SAYINGS['en']} [1]\n\n> {SAYINGS['he']} [1]").tag == "en"


def test_a_latin_language_that_is_not_known_gets_no_tag():
    assert locale_of("Kivuko huondoka saa moja asubuhi kila siku kuelekea kisiwani [1].").tag == ""


@pytest.mark.parametrize(
    ("report", "line", "direction"),
    [
        ("ar", "Amazon Web Services Elastic Kubernetes Service Anywhere أرخص", "rtl"),
        ("ar", "120 (15%)", "rtl"),
        ("ar", "This report was cut off before its end.", "ltr"),
        ("ar", "C++", "ltr"),
        ("en", "سلام is how the letter opens, and it goes on in English from there.", "ltr"),
        ("en", SAYINGS["ar"], "rtl"),
        ("en", "The ministry calls it وزارة الداخلية in its filings.", "ltr"),
        ("en", "Saudi Interior Ministry (وزارة الداخلية)", "ltr"),
    ],
)
def test_a_line_runs_as_its_words_do_whichever_comes_first(report, line, direction):
    assert locales.of(SAYINGS[report]).of_own_text(line).direction == direction


def test_a_heading_without_kana_is_japanese_in_a_japanese_report():
    japanese = locales.of(SAYINGS["ja"])
    assert japanese.of_own_text("時刻表").tag == japanese.of_quotation("時刻表").tag == "ja"


def test_the_question_tells_the_language_of_a_terse_report():
    report = publications.publication("Wie hoch ist der Umsatz?", "Umsatz: 12 Millionen Euro [1]", ["Zahlen"])
    assert report.locale.tag == "de"


@pytest.mark.parametrize(
    ("question", "script"),
    [
        ("What does وزارة الداخلية mean?", "LATIN"),
        ("It is called 東京都 in law.", "LATIN"),
        ("Area πr", "LATIN"),
        ("PostgreSQL vs SQLite vs MySQL vs CockroachDB: أيهما أفضل؟", "ARABIC"),
        ("استخدم connection pooling مع PgBouncer", "ARABIC"),
        ("ما معنى the state of the art في هذا المجال من البحث؟", "ARABIC"),
        ("Amazon Elastic Kubernetes Serviceとは？", "KANA"),
    ],
)
def test_a_mixed_text_is_in_the_script_of_its_ordinary_words(question, script):
    assert locales.of(question).script == script


def test_a_line_of_a_german_report_is_english_only_if_it_plainly_is():
    german = locales.of(SAYINGS["de"])
    assert german.of_own_text("Was in Bergen passiert, bleibt also ungeklärt.").tag == "de"
    assert german.of_own_text("This report was cut off before its end.").tag == "en"


@pytest.mark.parametrize(
    ("claims", "question", "headings", "tag"),
    [
        ("Amazon RDS for PostgreSQL: $0.10 per hour", "قارن بين الخدمات", ["الخدمة", "السعر"], "ar"),
        ("Amazon RDS: $120", "מה הכי זול?", ["השוואה", "Amazon RDS"], "he"),
        ("Amazon RDS 月額120円", "どれが安いですか", ["製品", "価格"], "ja"),
        (SAYINGS["zh"], "中国語で答えてください", ["时刻表"], "zh"),
        (SAYINGS["en"], "أجب بالإنجليزية", ["The ferry"], "en"),
        (SAYINGS["en"], "أجب بالإنجليزية", [], "en"),
        (SAYINGS["en"], "What does the sign say?", ["وزارة الداخلية"], "en"),
    ],
)
def test_headings_in_the_questions_script_outweigh_claims_of_names(claims, question, headings, tag):
    assert locales.as_asked(locales.of(claims), question, headings).tag == tag


def test_a_report_of_names_and_figures_is_in_the_language_of_its_question_and_headings():
    table = "## الأسعار\n\n| Plan | USD |\n|-|-|\n| Amazon RDS Multi-AZ | 120 [1] |"
    assert publications.publication("ما هي أسعار قواعد البيانات؟", table, ["Prices"]).locale.tag == "ar"
