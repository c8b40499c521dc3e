"""The words of boilerplate and of warnings, in the main languages.

In an entry, `*` is any ending, `_` a space, `…` a few words and `^` the start of the text.
"""

import re
from itertools import groupby

from research_core.prose.scripts import fold, is_unspaced


def _any_of(entries: str) -> re.Pattern[str]:
    """Finds them in folded text: as whole words, but anywhere in a script without spaces."""
    spaced: list[str] = []
    unspaced: list[str] = []
    for entry in entries.split():
        pattern = ".{0,40}".join(re.escape(fold(part)) for part in entry.split("…"))
        pattern = pattern.replace(r"\*", r"[^\W\d]{0,12}").replace("_", "[ -]").replace(r"\^", r"^\W{0,4}")
        (unspaced if is_unspaced(entry.lstrip("^")) else spaced).append(pattern)
    return re.compile(rf"(?<![^\W\d])(?:{_either(spaced)})(?![^\W\d])|{_either(unspaced)}")


def _either(patterns: list[str]) -> str:
    """Grouped by their first character, which is several times faster, and the longest first."""
    groups = groupby(sorted(patterns, key=lambda it: (it[0], -len(it))), lambda it: it[0])
    return "|".join(f"{first}(?:{'|'.join(it[1:] for it in group)})" for first, group in groups) or "(?!)"


DATED = _any_of("""
    update* published posted modified edited reviewed revised revision generated rendered retrieved accessed
    cached served refreshed checked built synced loaded fetched printed ago today yesterday as_of
    last_change* server_time local_time current_time current_date timestamp aktualis* veröffentlicht
    geändert bearbeitet stand heute gestern mis_à_jour mise_à_jour publié* modifi* il_y_a aujourd'hui
    actualiz* publicad* editad* hace hoy atualiz* aggiorna* pubblicat* bijgewerkt gepubliceerd gewijzigd
    geleden uppdater* opdater* oppdater* publicerad päivitetty zaktualiz* opublikow* temu güncelle*
    yayınlan* diperbarui cập_nhật обновл* опубликов* измен* отредактир* назад сегодня вчера оновл* опублік*
    ενημέρωση تحديث التحديث نشر النشر منذ עודכן अपडेट प्रकाशित 更新 发布 發布 發佈 发表 修改 编辑 公開 投稿
    天前 日前 小时前 分钟前 時間前 分前 수정 업데이트 입력 등록 작성 อัปเดต review verified deployed
    correct_as_at upraveno last_active frissítve build commit session
""")
COUNTED = _any_of("""
    view views viewed viewing pageviews hits visit* comment comments replies reply like likes liked share
    shares shared read reads reading reader* followers subscribers online votes claps reactions responses
    queries found_this_helpful request_id trace_id ray_id session_id build_id aufruf* aufgerufen ansichten
    besuche* kommentar* lesezeit gelesen vues vue consulté* lecture* commentaire* partages vistas visto
    visualiz* comentario* lectura* leitura commenti lettura weergaven bekeken reacties leestijd visningar
    wyświetl* odsłon* komentarz* görüntülen* yorum* dilihat lượt_xem просмотр* посетител* посещен*
    комментар* чтени* перегляд* коментар* προβολές مشاهد* المشاهدات تعليق* צפיות व्यूज़ देखा 阅读 閱讀 浏览
    瀏覽 访问 访客 点击 评论 評論 点赞 閲覧 アクセス コメント ビュー 조회 댓글 방문자 เข้าชม downloaded
    downloads seen_by okun* dibaca hit_count* ratings found_this_useful seen_this 👁 💬 👍
""")
TIME = _any_of("""
    january february march april may june july august september october november december jan feb mar apr
    jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mon tue tues
    wed thu thur thurs fri sat sun sec secs second* min mins minut* hr hrs hour* day days week* month* year*
    ms milliseconds januar* februar* märz mai juni juli okt* dez dezember montag dienstag mittwoch
    donnerstag freitag samstag sonntag sekund* stunde* tag tage* woche* monat* janv* févr* mars avr* juin
    juil* août septembre octobre novembre décembre lundi mardi mercredi jeudi vendredi samedi dimanche
    heure* jour jours semaine* mois enero febrero marzo abril mayo junio julio agosto septiembre octubre
    noviembre diciembre lunes martes miércoles jueves viernes sábado domingo hora horas día días semana*
    meses janeiro fevereiro março maio junho julho setembro outubro novembro dezembro gennaio febbraio
    aprile maggio giugno luglio settembre ottobre dicembre ore giorn* maart marts mei augustus uur dagen maj
    stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
    godzin* dni ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık ngày tháng январ*
    феврал* март* апрел* мая май июн* июл* август* сентябр* октябр* ноябр* декабр* секунд* минут* мин час
    часа часов день дня дней недел* січня лютого березня квітня травня червня липня серпня вересня жовтня
    листопада грудня يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر أيام ساعات
    دقائق जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर 年 月 日 時 时 分 秒 년
    월 일 시간 분 március április május június július augusztus szeptember morning afternoon evening tonight
    moment*
""")
# What else a stamp may say.
FILLER = _any_of("""
    last latest first originally page site website article post story entry document content time times date
    number count counter total so_far now just right currently people person* user* guests unique estimated
    approx am pm utc gmt cet cest est edt pst pdt bst et pt st nd rd th next here zuletzt letzte* seite
    artikel beitrag mal uhr vor dernier* fois última* último* vez veces vezes página artículo há ultim*
    volte fa laatst* keer senast sist ostatni* son terakhir последн* раз раза страниц* статья время дата
    года останн* آخر تاريخ عدد مرة अंतिम बार 最后 最後 最近 最終 时间 時間 日期 次数 本文 本页 ページ 記事
    次 量 数 數 回 件 条 人 于 於 已 被 约 約 최종 마지막 기사 회 수 개 전 ล่าสุด ครั้ง few couple due
    senest kez kali naposledy thread topic two three four five six seven eight nine ten eleven twelve
    several half
""")
# These make a line boilerplate whatever else it says.
FURNITURE = _any_of("""
    ^© ©_19 ©_20 ^(c)_19 ^(c)_20
    all_rights_reserved we_use_cookies uses_cookies accept…cookies cookie_policy cookie_settings
    cookie_preferences use_of_cookies by_using_this_site our…newsletter your_inbox follow_us ^share_this
    ^share_on ^skip_to ^back_to_top ^you_are_here ^powered_by ^was_this…helpful thanks_for_reading
    ^download_our_app ^leave_a_comment ^filed_under alle_rechte_vorbehalten verwende*_cookies nutz*_cookies
    unser*_newsletter ^lesen_sie_auch droits_réservés utilis*_des_cookies notre_newsletter ^abonnez
    lire_aussi derechos_reservados utiliza*_cookies usa*_cookies ^suscríbete direitos_reservados
    diritti_riservati utilizz*…cookie ^iscriviti rechten_voorbehouden gebruik*_cookies права_защищены
    использу*…cookie* ^подпишитесь ^подписывайтесь читайте_также الحقوق_محفوظة 版权所有 版權所有 使用…cookie
    ^分享到 ^相关阅读 無断転載 クッキーを使用 무단…금지 ^copyright_© ^copyright_(c) ^copyright_19
    ^copyright_20 ^subscribe_now ^subscribe_today ^subscribe_for ^subscribe_and ^sign_up_now ^sponsored_by
    ^read_more_about ^support_our ^become_a_member ^enjoying_this ^like_what_you free_articles_left
    ^join…others ^join…readers ^join…subscribers ^you_may_also ^you_might_also continues_below
    requires_javascript enable_javascript first_to_comment ^comments_are_closed continues_after_this
    ^get_the_app ^get_our_app ^listen_to_our comment_form_is_closed by_continuing…agree ^subscribe_to_our
    ^sign_up_for_our
""")
MENU = _any_of("""
    home homepage about about_us contact contact_us log_in login sign_in register search menu navigation
    blog news careers privacy privacy_policy terms sitemap archive archives
    help faq shop share tweet print email facebook
    twitter linkedin whatsapp startseite kontakt impressum datenschutz anmelden teilen accueil connexion
    partager inicio contacto contato compartir contatti главная контакты войти меню поделиться الرئيسية 首页
    首頁 登录 关于我们 联系我们 ホーム お問い合わせ ログイン 홈 로그인
""")
# The title of an advert or of links to other pages: alone on its line, or before a colon.
TEASERS = _any_of("""
    related related_articles related_posts related_stories related_links trending_now popular popular_posts
    most_read most_popular most_viewed latest_news latest_posts recent_posts more_stories more_from_us
    top_stories read_more you_may_also_like you_might_also_like recommended_for_you meistgelesen
    mehr_zum_thema à_lire_aussi lo_más_leído leia_também leggi_anche читайте_также 相关阅读 相关文章
    関連記事 관련기사 newsletter advertisement sponsored ad read_also read_next also_read trending tags menu
    navigation previous next anzeige werbung publicité publicidad* pubblicità реклама 广告 広告 subscribe
    weather see_also further_reading recommended_reading latest_headlines latest_stories headlines
    hot_topics elsewhere_on_the_site
""")
# These count anywhere on a page.
NOTICE = _any_of("""
    ^correction* ^corrected ^clarification retract* erratum errata corrigend* editor's_note
    expression_of_concern earlier_version previous_version_of_this misstated incorrectly_stated
    been_corrected was_corrected this…been_withdrawn this…was_withdrawn ^withdrawn this…is_outdated
    this…out_of_date this…no_longer this…been_archived this…superseded this…is_deprecated this…is_obsolete
    ^korrektur berichtigung richtigstellung zurückgezogen früheren_version rectificati* rétract* ^corrección
    fe_de_errores ^correção rettifica ^correctie sprostowanie ^исправление ^поправка опровержение отозван*
    تصحيح 更正 勘误 撤稿 撤回 訂正 정정 updated_to_correct updated_to_clarify updated_to_reflect
    amended_to_correct
""")
# These say that something is not as it was. They count near a passage, even in an advert.
CHANGE = _any_of("""
    deprecat* obsolete outdated legacy archive* supersed* withdrawn discontinu* cancel* postpon* suspend*
    expired ended closed removed retired repealed revoked recalled unavailable unsupported sold_out
    out_of_stock end_of_life eol no_longer no_more false wrong incorrect disputed misleading invalid void
    paused delayed rescheduled waived veraltet ausverkauft eingestellt abgesagt geschlossen épuisé annulé*
    fermé* supprimé* obsolet* agotado cerrado ya_no esgotado esaurito annullato uitverkocht verouderd
    устарел* отмен* закрыт* ملغى 弃用 废弃 售罄 取消 停产 不再 过期 廃止 非推奨 完売 終了 中止 품절 중단
    폐지 종료 changed raised lowered increase* decrease* reduced doubled halved gone_up gone_down abolish*
    scrapped dropped replaced reversed overturned denied exempt* closes ends expires applies anymore
    under_review in_error
    out_of_date
""")
# These count in a short line beside a passage.
QUALIFIER = _any_of("""
    not never except* only until former* old previously draft warning nicht не нет unless extra plus
""")
# A site that talks of itself or to its visitor. Content has these too, so a claim's words outweigh them.
SITE_TALK = _any_of("""
    ^welcome_to ^welcome_back ^welcome, ^welcome! ^hello ^hi ^good_morning ^good_afternoon ^good_evening
    ^thanks_for ^thank_you our_site our…website this_website our…podcast our_blog newsletter* mailing_list
    cookies your_privacy manage…preferences accept_or ^log_in ^sign_in please_log_in please_sign_in ^find_us
    ^like_us ^subscribe…! ^sign_up…! ^click_here %_off sale: sale…! free_shipping free_returns free_delivery
    ^buy…! ^shop…! ^save…! ^try…! ^get…! ^join…! ^discover…! ^visit…! ^check_out ^don't_miss sunny cloudy
    ^willkommen ^bienvenue ^bienvenid*
    menu: tip: offer: story: links: also_viewed more_from our_app donate donation ^learn_more ^got_it
    ^print_this ^rate_this ^weather_in ^subscribe…week* ^subscribe…updates ^sign_up…updates ^sign_up…alerts
""")
# What such a line may begin with.
ASIDES = _any_of("""
    tip tips pro_tip did_you_know fact fun_fact quote word joke photo picture thought deal promo* offer
    special_offer featured
""")
# These tie a date to a fact.
SINCE = _any_of("""
    from since after before effective starting ab seit bis depuis dès desde hasta dal vanaf
""")
