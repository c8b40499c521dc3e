"""What pages say when they stand in the way of the page that was asked for. Matched in lower case."""

import re
from dataclasses import dataclass

from research_runner.tools.errors import MISSING_PAGE


@dataclass(frozen=True)
class Wall:
    reason: str
    heading: re.Pattern[str]
    """A whole title or headline."""
    sentence: re.Pattern[str]
    """A sentence that such a wall says to the visitor, anywhere in its text."""
    topic: re.Pattern[str]
    """Words that are usual in the wall's other sentences."""
    longest: int
    """A page with more characters of prose than this is not such a wall."""


def _wall(reason: str, heading: str, sentence: str, topic: str, longest: int = 2500) -> Wall:
    apology = r"(?:(?:oops|whoops|sorry|uh oh|we're sorry|please|error|warning)\W+){0,2}"
    whole = re.compile(rf"\W*{apology}(?:{heading})\W*")
    return Wall(reason, whole, re.compile(sentence), re.compile(rf"\b(?:{topic})"), longest)


_YOU_ARE = "(?:that )?you(?:'re| are)"
_ROBOT = "(?:a )?(?:human(?: being)?|real person|not a (?:ro)?bot)"
_PAGE = "(?:page|article|document|content|url|file|resource|post|product|story|video)"
_CODE = r"(?:(?:http )?(?:error|fehler|erreur|errore|erro|ошибка) ?)?[45]\d\d(?: error)?"

CHALLENGE = _wall(
    "The site asked for proof that the visitor is no bot, and did not send the page",
    r"just a moment|one moment(?:,? please)?|one more step|attention required|pardon our interruption"
    r"|access (?:to this page has been )?(?:denied|blocked)|request (?:rejected|blocked|unsuccessful)"
    r"|(?:security|bot|robot|human|browser|captcha) (?:check(?:point)?|verification|challenge)|captcha"
    rf"|(?:making sure|verify(?:ing)?|confirm|prove|checking) {_YOU_ARE} {_ROBOT}"
    r"|are you (?:a )?(?:robot|human)"
    r"|(?:checking|verifying) (?:your browser|your connection|if the site connection).{0,60}|ddos.guard"
    r"|(?:please )?wait while we (?:verify|check).{0,40}|(?:vérification|contrôle) de sécurité"
    r"|(?:verificación|comprobación) de seguridad|verificação de segurança|verifica di sicurezza"
    r"|проверка (?:браузера|безопасности)|sicherheitsabfrage"
    r"|you are (?:now )?in (?:line|the queue)|(?:request )?rate (?:limit(?:ed)?|threshold)(?: exceeded)?"
    r"|verification required|client challenge|you have been blocked|press (?:&|and) hold|robot or human"
    r"|einen moment(?:,? bitte)?|nur einen moment|sicherheits(?:über)?prüfung|zugriff verweigert"
    r"|un instant|accès refusé|un momento|acceso denegado|um momento|ci siamo quasi|even geduld"
    r"|один момент|вы не робот|доступ (?:запрещ[её]н|ограничен)|请稍候|(?:安全|人机)验证|访问验证"
    r"|しばらくお待ちください|잠시만 기다리십시오",
    rf"(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure|check(?:ing)?|show us|know) {_YOU_ARE} {_ROBOT}"
    r"|(?:checking|verifying) your browser|review the security of your connection|press (?:&|and) hold to"
    r"|(?:complete|solve|pass) (?:the|this) (?:security check|captcha|challenge|puzzle)"
    r"|unusual (?:traffic|activity) from your|think (?:that )?you (?:a|we)re a (?:ro)?bot"
    r"|you have been blocked|you don't have permission to access|incapsula incident id"
    r"|the requested url was rejected"
    r"|your connection is (?:secure|safe)|access denied: error|your request originates from"
    r"|(?:type|enter) the characters (?:you see|in the)|we believe you are using automation"
    r"|your (?:request|ip(?: address)?|access) (?:has been|was) (?:temporarily )?(?:blocked|flagged|limited)"
    r"|dass sie (?:ein mensch|kein (?:ro)?bot(?:er)?) sind|browser wird (?:über|ge)prüft"
    r"|vous (?:êtes (?:un )?humain|n'êtes pas un robot)|(?:eres|es) (?:un )?(?:ser )?humano"
    r"|no (?:eres|es) un robot"
    r"|você (?:é (?:um )?humano|não é um robô)|(?:sei|essere) (?:un essere )?umano|non sei un robot"
    r"|(?:een mens|geen robot) bent|nie jesteś robotem|вы (?:не робот|человек)|запросы отправляли вы"
    r"|[您你]是(?:否是)?真人|[您你]不是机器人|完成(?:安全|人机)?验证|人間であることを確認|ロボットではない"
    r"|사람인지 확인|로봇이 아[님닙]",
    r"secur|automat|bots?\b|robot|human|captcha|challenge|puzzle|verif|check|block|box\b|request|traffic from"
    r"|protected by|ddos|scrap(?:er|ing)|vérifi|second|sekund|segund|prüf|провер",
)
MISSING = _wall(
    MISSING_PAGE,
    rf"(?:{_CODE}\W+)?(?:(?:the |this |that )?{_PAGE} (?:was |is )?)?not found(?:\W+{_CODE})?"
    r"|(?:error )?(?:404|410)"
    rf"(?: error)?|(?:{_CODE}\W+)?(?:(?:this|that|the) )?{_PAGE} (?:does(?:n't| not) exist"
    r"|(?:is(?:n't| not| no longer)|not|no longer) available(?: right now)?"
    r"|(?:can(?:'t|not)|could(?:n't| not)) be found|has been (?:removed|deleted)"
    r"|unavailable)"
    rf"|we (?:can(?:'t|not)|could(?:n't| not)) find (?:that|this|the) {_PAGE}.{{0,30}}|nothing (?:found|here)"
    rf"|(?:{_CODE}\W+)?(?:seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|pagina non trovata"
    r"|página (?:no|não) encontrada|pagina niet gevonden|nie znaleziono strony|страница не найдена"
    r"|sayfa bulunamadı|sidan (?:kunde inte hittas|hittades inte)|siden (?:blev ikke fundet|finnes ikke)"
    r"|sivua ei löy\w+|stránka nenalezena|(?:az )?oldal nem található|halaman tidak ditemukan"
    r"|сторінку не знайдено|không tìm thấy trang|الصفحة غير موجودة"
    r"|页面(?:不存在|未找到)|找不到(?:页面|网页)|(?:お探しの)?ページ[がは]見つかりません(?:でした)?"
    r"|페이지를 찾을 수 없습니다)|(?:fehler|erreur|errore|erro|ошибка) 404",
    rf"{_PAGE} (?:that )?you(?:'re| are| were|'ve| have)? (?:looking for|requested|asked for|trying to)"
    rf"|(?:requested|this|that) {_PAGE} (?:\S+ )?(?:was not found|does(?:n't| not) exist|no longer exists"
    r"|(?:can(?:'t|not)|could(?:n't| not)) be found|is no longer available|has been (?:removed|deleted))"
    rf"|we (?:can(?:'t|not)|could(?:n't| not)) (?:seem to )?find (?:what you|(?:that|this|the) {_PAGE})"
    r"|nothing was found at this|seite .{0,40}(?:nicht gefunden|existiert (?:leider )?nicht)"
    r"|page .{0,40}(?:n'existe (?:pas|plus)|est introuvable)|página .{0,40}(?:no|não) existe"
    r"|pagina .{0,40}(?:non esiste|bestaat niet)|страниц[аы] .{0,30}не (?:существует|найдена)"
    r"|页面不存在|ページ[がは]見つかりません",
    r"moved|deleted|removed|mistyped|address|expired|find|found",
)
FAILING = _wall(
    "The site sent an error or maintenance page",
    rf"(?:{_CODE}\W+)?(?:(?:internal )?server error"
    r"|(?:service|site|website) (?:is )?(?:temporarily |currently )?"
    r"unavailable|bad gateway|gateway time-?out|forbidden|too many requests"
    r"|temporarily (?:unavailable|offline|down))"
    r"|error|(?:error )?(?:403|50[0-4])|(?:looks like )?something(?:'s| has)? (?:went|gone) wrong"
    r"|an? (?:unexpected )?error (?:has )?occurred"
    r"|(?:un|not )available in your (?:region|country|location)|welcome to nginx"
    r"|(?:application|database|runtime|whitelabel) error(?: page|:.{0,150})?"
    r"|error establishing a database connection"
    r"|(?:(?:site |website |we're |we are )?(?:is )?(?:currently )?(?:under(?:going)?|down for) |scheduled "
    r"|site )"
    r"maintenance|maintenance mode|we(?:'ll| will) be (?:right )?back(?: soon| shortly)?|under construction"
    r"|(?:this )?account (?:has been )?suspended|(?:this )?domain (?:is|may be) for sale"
    r"|wartungsarbeiten|ein fehler ist aufgetreten|(?:site )?en maintenance|(?:sitio )?en mantenimiento"
    r"|технические работы|(?:系统|网站)维护中?|メンテナンス中",
    r"(?:please )?(?:try again|check back) (?:later|soon|in a few)"
    r"|(?:we(?:'re| are)|site is|is undergoing) "
    r"(?:\w+ ){0,3}(?:maintenance|technical diff)"
    r"|we(?:'ll| will| should) be back (?:online |up )?(?:soon|shortly)|unavailable for scheduled maintenance"
    r"|server encountered an internal error|something went wrong on our|client-side exception has occurred"
    r"|(?:site|content) is (?:currently )?(?:un|not )available in|this domain (?:is|may be) for sale"
    r"|versuchen sie es später|réessayer (?:plus tard|ultérieurement)|de nuevo más tarde",
    r"maintenance|apolog|inconvenience|patience|upgrad|back (?:soon|shortly|online)|engineers|team|notified"
    r"|working (?:on|to)|temporar|unavailable|nginx|apache|wartung|offer|online",
)
CONSENT = _wall(
    "The site asked for consent to cookies, and did not send the page",
    r"before you continue.{0,40}|we (?:value|respect|care about) your privacy"
    r"|your privacy(?: choices| matters)?"
    r"|(?:this (?:web)?site uses|we use) cookies|cookie (?:consent|settings|preferences|wall|notice)"
    r"|(?:manage )?(?:your )?privacy (?:settings|preferences)|consent(?: required)?"
    r"|cookies (?:are )?(?:required|disabled|turned off)"
    r"|bevor sie .{0,30}(?:weitergehen|fortfahren)|avant (?:de continuer|d'accéder).{0,30}"
    r"|antes de (?:ir|continuar).{0,30}"
    r"|(?:datenschutz|cookie).?einstellungen|wir verwenden cookies",
    r"(?:we|site)(?: and our(?: \d+)? partners|, .{1,40},)? (?:uses?|store|and our partners) .{0,40}"
    r"(?:cookies|device)"
    r"|(?:accept|reject|allow) all\b|(?:accept|enable|allow|consent to)(?: our| the use of)? cookies to"
    r"|wir (?:und unsere (?:\d+ )?partner )?(?:verwenden|nutzen|setzen) .{0,30}cookies"
    r"|alle akzeptieren|mit werbung|utilis(?:ons|ent) des cookies|tout accepter"
    r"|(?:utilizamos|usamos|utilizziamo) (?:las |i )?cookie"
    r"|(?:gebruiken|gebruik van) cookies",
    r"data\b|device|vendors?|partners?|legitimate|track|measur|audience|services|spam|purposes|daten|données",
    longest=4000,
)
LOGIN = _wall(
    "The page is only for those who log in or subscribe",
    r"(?:log|sign)[ -]?(?:in|on)(?: or (?:sign up|register)| required"
    r"| to (?:continue|view|read|see|your).{0,40}| to \S+)?"
    r"|(?:authentication|authorization|subscription) required|(?:401 )?unauthorized|members only"
    r"|subscribers only|(?:your )?session (?:has )?(?:expired|timed out)"
    r"|subscribe to (?:continue|read).{0,30}|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|accedi"
    r"|вход|登录|ログイン|로그인",
    r"(?:log ?in|sign in|subscribe|register|create (?:a free|an) account)(?: or [a-z ]{4,25})? to "
    r"(?:continue|view|read|see|access|keep reading|unlock)"
    r"|you (?:must|need to|have to) (?:be (?:logged|signed) in|(?:log|sign) ?in)"
    r"(?! to (?:post|comment|reply))"
    r"|(?:only (?:available )?(?:to|for)|reserved for) (?:our |paying |registered )?(?:subscribers|members)"
    r"|(?:subscribers|members) only|forgot (?:your )?password|melden sie sich an|réservé aux abonnés"
    r"|connectez-vous pour"
    r"|inicia sesión para",
    r"subscri|accounts?\b|member|sign|log ?in|regist|unlimited|cancel any|free trial|access|admin",
    longest=1000,
)
AGE = _wall(
    "The site asked for the visitor's age, and did not send the page",
    r"are you (?:over |at least )?(?:18|21|of legal).{0,30}|age (?:verification|check|gate)",
    r"you must be (?:of legal|(?:over |at least )?(?:18|21)).{0,40} to (?:enter|view|access) this",
    r"age\b|birth",
    longest=1000,
)
SCRIPTS = _wall(
    "The page is empty without JavaScript, which is not run",
    r"javascript (?:is )?(?:required|disabled|not (?:available|enabled))|enable javascript|loading"
    r"|(?:unsupported|update your) browser|browser not supported",
    r"(?:enable|turn on|activate|allow) (?:javascript|js\b)|turn javascript on|without javascript enabled"
    r"|(?:site|app|application|page) (?:requires|needs) javascript|javascript (?:must be|is) "
    r"(?:enabled|required|disabled|turned off|not enabled)|browser is (?:no longer|not) supported"
    r"|press (?:the )?continue (?:button )?(?:once )?to proceed"
    r"|aktivieren sie javascript|javascript (?:zu )?aktivieren|active[rz] (?:le )?javascript"
    r"|(?:habilit|activ|ativ|abilit)[aer]{1,3} (?:o |el )?javascript|включите javascript|启用 ?javascript"
    r"|javascript ?を有効",
    r"app\b|loading|wait",
    longest=1000,
)
WALLS = (CHALLENGE, MISSING, FAILING, CONSENT, LOGIN, AGE, SCRIPTS)

# Only on the challenge itself. The same vendors' other scripts are on every page that they protect.
CHALLENGE_CODE = re.compile(
    r"_cf_chl_opt|cf-browser-verification|/orchestrate/chl_|anubis_challenge|px-captcha"
    r"|captcha-delivery\.com|iframe .*_incapsula_resource|gokuprops|sec-if-cpt|sec-cpt-if|/_sec/cp_challenge"
    r"|validatecaptcha|checkcaptcha|sucuri_cloudproxy|ddos-guard/js-challenge"
)
# Forms on real pages have these too.
CAPTCHA_WIDGET = re.compile("captcha|turnstile")

# A sentence with none of these words speaks of something other than this visit.
ABOUT_THE_VISIT = re.compile(
    r"\b(?:please|sorry|oops|this (?:page|site|website|may|process|check|can)|browsers?|cookies?"
    r"|javascript|ray id|reference|incident|ip address|homepage|home page|try|redirect\w*|moved"
    r"|seconds|password"
    r"|cloudflare|copyright|privacy|search|url|link|ads|advertising|personali[sz]ed|consent|error|server"
    r"|bitte|veuillez|пожалуйста)\b|[©请]|ください|ません|니다|세요"
)
TO_THE_VISITOR = re.compile(
    r"\b(?:you|your|sie|ihre?[mnr]?|vous|votre|vos|usted|tu|su|você|sua|tuo|uw|je|вы|ваш\w*)\b|[您你]"
)
# The sentences in which a wall has numbers of its own.
NUMBERS_OF_THE_VISIT = re.compile(
    r"\b(?:se[ckg]\w{0,2}nd\w*|ray|id|ip|reference|incident|(?:error|status)(?: code)?:? \d+"
    r"|wait\w*|again|back"
    r"|partner\w*|partenaires|socios|vendors|subscri\w+|abonn\w+|unlimited|trial|legal\w*|are you"
    r"|online|free articles?|werbung)\b|秒"
)

# A wall in other words still says that something is amiss with the site or the visitor's connection.
NOTICE = "The site sent a notice in place of the page"
TROUBLE = re.compile(
    r"\b(?:block(?:ed|er)|denied|limited|restricted|disabled?|detected|timed out|(?:un|not )available"
    r"|v[eé]rif|(?:in|no está |non |pas |não )dispon|nicht verfügbar|gesperrt|bloque|недоступ|заблокир)"
)
THE_SITE_OR_THE_CONNECTION = re.compile(
    r"\b(?:this (?:page|site|website)|your (?:browser|network|connection|ip|request|ad ?blocker)|ray id"
    r"|(?:esta página|cette page|diese (?:web)?seite|questa pagina|эта страница)|navegador|navigateur)\b"
)

# Only a text about walls says these.
EXPLAINS = re.compile(
    r"\b(?:means|indicates|(?:occurs|happens|appears) when|is (?:returned|raised|shown|sent) (?:when|if|by)"
    r"|(?:returns?|sends?|answers?) (?:with )?(?:this |it |an? )?(?:[45]\d\d|when)|status code|response code"
    r"|how to|stands for|is an? (?:test|type|kind))\b"
)
TITLE_OF_A_GUIDE = re.compile(
    r"\b(?:how (?:to|do)|what (?:is|are)|policy|guide|faq|troubleshoot\w*|explained)\b"
)
