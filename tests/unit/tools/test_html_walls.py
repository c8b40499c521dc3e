"""What a site sends in place of a page, and real pages that only look like it."""

import pytest

from research_runner.tools.errors import FetchError
from tests.support.html_pages import LINES, MENU, PROSE, URL, article, page, read

BANNER = "<div class=cookie-banner><h2>We value your privacy</h2><p>We use cookies. Accept all?</p></div>"
CARDS = "".join(f"<h3><a href=/{n}>Story</a></h3><p>{line}</p>" for n, line in enumerate(LINES))
TEASERS = "".join(f"<li><a href=/{n}>{line}</a>" for n, line in enumerate(LINES))


@pytest.mark.parametrize(
    ("cause", "title", "body"),
    [
        (
            "bot",
            "Just a moment...",
            "<h1>example.com</h1><p>Verifying you are human. This may take a while.</p>",
        ),
        ("bot", "Just a moment...", "<noscript>Enable JavaScript and cookies to continue</noscript>"),
        (
            "bot",
            "Attention Required! | Cloudflare",
            "<h1>Sorry, you have been blocked</h1><p>Ray ID: 8a1f</p>",
        ),
        (
            "bot",
            "Making sure you're not a bot!",
            f"<p>{LINES[0]}</p><script id=anubis_challenge>{{}}</script>",
        ),
        (
            "bot",
            "Access Denied",
            "<h1>Access Denied</h1>You don't have permission to access it.<p>Reference #18.2",
        ),
        ("bot", "Shop", "<p>Press &amp; Hold to confirm you are a human.</p><div id=px-captcha></div>"),
        (
            "bot",
            "shop.example",
            "<p>Please enable JS</p><script src='//ct.captcha-delivery.com/c.js'></script>",
        ),
        ("bot", "", "<iframe src='/_Incapsula_Resource?a=1'>Request unsuccessful.</iframe>"),
        (
            "bot",
            "Shop",
            "<p>Our systems have detected unusual traffic from your network.</p><p>IP address: ::1",
        ),
        (
            "bot",
            "Shop",
            "<p>Tick the box to go on.</p><form><div class=g-recaptcha data-sitekey=k></div></form>",
        ),
        (
            "bot",
            "Zeitung",
            "<h1>Sicherheitsabfrage</h1><p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>",
        ),
        ("bot", "请稍候…", "<p>正在验证您是否是真人。这可能需要几秒钟时间。</p>"),
        (
            "bot",
            "Journal",
            "<p>Nous vérifions que vous n’êtes pas un robot. Cela prend quelques secondes.</p>",
        ),
        ("not exist", "Port News", f"<h1>Error 404</h1><p>The page you requested is gone.</p>{CARDS}"),
        ("maintenance", "Port", "<h1>Down for maintenance</h1><p>We apologise for the inconvenience caused."),
        ("log in", "Tides", "<h1>Tides</h1><p>This is for subscribers only. Subscribe for $4 a month.</p>"),
        ("not exist", "404", "<h1>404</h1>"),
        (
            "not exist",
            "Page not found – Port News",
            f"{MENU}<h1>Lost at sea</h1><p>Try a search.</p><ul>{TEASERS}</ul>",
        ),
        (
            "not exist",
            "Port News",
            "<h1>Oops! That page can’t be found.</h1><p>It looks like nothing was found at this location.",
        ),
        (
            "not exist",
            "Port News",
            "<p>Sorry, the article you are looking for has been moved or deleted.</p>",
        ),
        (
            "not exist",
            "Zeitung",
            "<h1>Seite nicht gefunden</h1><p>Die Seite existiert leider nicht mehr.</p>",
        ),
        (
            "maintenance",
            "Port News",
            "<h1>We'll be back soon!</h1><p>We are performing some maintenance until 14:00.",
        ),
        ("maintenance", "503 Service Unavailable", "<h1>Service Unavailable</h1><hr>nginx/1.24.0"),
        ("maintenance", "Port News", "<h1>Something went wrong</h1><p>Please try again later.</p>"),
        (
            "consent",
            "Before you continue",
            "<p>We use cookies and data to:<ul><li>Deliver and maintain all the services</ul>",
        ),
        ("consent", "Port News", f"{MENU}<div id=app></div>{BANNER}"),
        (
            "consent",
            "Zeitung",
            "<h1>Willkommen</h1><p>Wir und unsere Partner verwenden Cookies, wenn Sie zustimmen.",
        ),
        (
            "log in",
            "Sign in · Forge",
            "<h1>Sign in to Forge</h1><form><label>Name</label><input type=password></form>",
        ),
        ("log in", "Port figures", "<h1>Port figures</h1><p>You must be logged in to view this page.</p>"),
        (
            "JavaScript",
            "App",
            "<div id=root></div><noscript>You need to enable JavaScript to run this app.</noscript>",
        ),
        ("JavaScript", "App", "<div id=root>Loading…</div>"),
        ("notice", "Port", "<h1>Ad blocker detected</h1><p>Please turn off your ad blocker.</p>"),
        ("notice", "Port", "<h1>Error 522</h1><p>Connection timed out. Ray ID: 7ab</p>"),
        ("not exist", "Port", "<h1>Page not found</h1><p>Browse our 5,000 products.</p>"),
        ("bot", "Port", "<h1>Access blocked</h1><p>Your IP made 90 requests in a minute.</p>"),
        ("age", "Ale", "<h1>Are you over 18?</h1><p>You must be 18 or older to enter this site.</p>"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("frugal", [False, True])
def test_what_stands_in_for_a_page_is_refused_with_its_cause(cause, title, body, frugal):
    with pytest.raises(FetchError, match=cause):
        read(page(body, title), frugal=frugal)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (
            "Are you a robot?",
            f"<h1>Are you a robot?</h1><p>Sites ask you to verify you are human.</p>{PROSE}",
        ),
        (
            "Captchas",
            '<p>The text "verify you are human" appears on four in ten of the sites in the survey.</p>',
        ),
        (
            "404 Not Found - HTTP",
            "<h1>404 Not Found</h1><p>This status code means that the server has no such page.",
        ),
        (
            "Access denied",
            "<h1>Access denied</h1><p>The harbour master turned 12 ships away from the quay in May.",
        ),
        ("Just a moment", f"<h1>Just a moment</h1><p>{LINES[0]}</p>"),
        ("Cookies", f"<h1>We use cookies</h1><p>We use cookies to keep a session.</p>{PROSE}"),
        ("Hours", f"{BANNER}<p>The quay opens at 6.</p>"),
        ("Hours", "<p>We open at 6 and close at 22.</p><p>Log in to see your bookings.</p>"),
        ("Hours", "<p>Closed on Sundays.</p><noscript>Please enable JavaScript.</noscript>"),
        (
            "Hours",
            "<p>The quay opens at 6.</p><script src='/cdn-cgi/challenge-platform/scripts/main.js'></script>",
        ),
        (
            "Contact",
            "<p>Write to us.</p><form><input type=email><div class=g-recaptcha data-sitekey=k></div></form>",
        ),
        (
            "Sign in",
            "<h1>Sign in</h1><p>Run this to sign in to the registry:</p><pre>forge login --token TOKEN</pre>",
        ),
        (
            "Maintenance",
            "<h1>Scheduled maintenance</h1><p>The north lock is drained every year from 3 to 9 March.",
        ),
        ("How to pass a captcha", "<p>If it asks you to verify you are human, try again later.</p>"),
        (
            "Cookie policy",
            "<div class=cookie-policy><p>We use cookies to keep you signed in for 30 days.</div>",
        ),
        ("Hours", "<p>Open daily.</p><form><input type=password></form>"),
        ("Limits", "<p>You may send 600 requests a minute. If you go over, try again later.</p>"),
        ("Security check", "<h1>Security check</h1><p>You may carry 100 ml of liquid in your bag.</p>"),
        ("Not found", "<h1>Not found</h1><p>Divers searched 40 square miles for the wreck.</p>"),
        ("Passes", "<p>You need to sign in first. You will then get your pass by post.</p>"),
        ("Spring", "<h1>Spring</h1><p>It took 740 ships.</p><h2>Subscribe to continue reading</h2>"),
        ("Tides", "<p>See the board at your quay.</p><div class=modal><input type=password></div>"),
        ("Pier", "<p>Sorry, the pier is unavailable today. Please use the other one.</p>"),
        ("Index", f"<h1>Index</h1><ul>{TEASERS}</ul>"),
    ],
    ids=lambda value: value[:20],
)
def test_a_real_page_with_the_same_words_is_read(title, body):
    found = read(page(body, title))
    assert found.text
    assert "Accept all" not in found.text


@pytest.mark.parametrize(
    "html",
    [
        "<meta http-equiv=refresh content='0;url=../new'>",
        "<META HTTP-EQUIV=Refresh CONTENT=\"5; URL='/new'\">"
        "<p>This page has moved. You will be redirected.</p>",
        "<noscript><meta http-equiv=refresh content='0; /new'></noscript>",
        "<script>window.location.href = 'https:\\/\\/example.com\\/new';</script>",
        "<title>Redirecting…</title><script>location.replace('/new' + location.hash)</script>",
        "<script>var target = '/new'; setTimeout(() => { location = target }, 9)</script>"
        "<p>Redirecting you.</p>",
        "<body onload=\"document.location='/new'\">",
        "<p>The harbour figures have a new home.</p><script>location.replace('/new')</script>",
        "<h1>Object moved</h1>This object may be found <a href=/new>here</a>.",
        "<p>Click <a href=/new>here</a> if you are not redirected within 5 seconds.</p>",
        "<h1>Moved Permanently</h1><p>The document has moved <a href=/new>here</a>.</p>",
    ],
)
def test_a_stub_gives_only_its_target(html):
    found = read(html)
    assert (found.text, found.redirect) == ("", "https://example.com/new")


@pytest.mark.parametrize(
    "html",
    [
        page("<p>Tide: 4.2 m</p>", head="<meta http-equiv=refresh content=30>"),
        page("<p>High tide</p>", head=f"<meta http-equiv=refresh content='5; url={URL}'>"),
        page("<p>High tide</p>", head="<meta http-equiv=refresh content='900; url=/logout'>"),
        page("<p>Tide: 4.2 m</p>", head="<noscript><meta http-equiv=refresh content='0; url=/a'></noscript>"),
        article("", "<meta http-equiv=refresh content='5; url=/next'>"),
        page("<p>High tide</p><script>if (mobile) location.href = '/m'</script>"),
        page("<p>The office has moved to <a href=/map>Pier 9</a>.</p>"),
        page("<p>Soon</p>", head="<meta http-equiv=refresh content='0; url=javascript:go()'>"),
        page("<p>It follows 20 redirects.</p><script>b.onclick = () => { location = '/cart' }</script>"),
        page("<p>The quay is open.</p><script>visit.location = 'home'</script>"),
        page("<p>The quay is open.</p><script>setTimeout(() => { location = '/out' }, 900000)</script>"),
    ],
    ids=range(11),
)
def test_a_page_with_something_to_say_is_read_though_it_refreshes(html):
    found = read(html)
    assert found.text
    assert not found.redirect
