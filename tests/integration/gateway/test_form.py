"""The form for a new task: its files, its sources, and filling it in from an earlier task."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from research_core.api.task import MAX_FILES_BYTES
from tests.integration.gateway.harness import EDIT, VIEW, Gateway, sign_in
from tests.integration.gateway.test_pages import PROOF, main, started
from tests.integration.gateway.uploads import MIB, files_of, parts, uploader_token
from tests.support.browser import watched_page

LEASE = ("lease.txt", b"The lease ends in May.")
PROFILES = {
    "default": {"servers": {"wiki": "The company's wiki, with its <policies> and runbooks"}},
    "large": {"servers": {"wiki": "", "tickets": "Support tickets since 2019"}},
    "board": {"namespaces": ["board"], "servers": {"minutes": "The board's minutes"}},
}


@pytest.fixture(scope="module")
def informed(plane, tmp_path_factory):
    """A gateway that knows the profiles, as the chart runs it."""
    folder = tmp_path_factory.mktemp("informed")
    (folder / "profiles.json").write_text(json.dumps(PROFILES))
    with Gateway(plane.kubeconfig, folder, "--profiles", str(folder / "profiles.json")) as running:
        yield running


def visiting(gateway, token):
    return gateway.client(token, Accept="text/html", Cookie=f"research_csrf={PROOF}")


@pytest.fixture
def visitor(gateway, team):
    return visiting(gateway, uploader_token(team))


def send(visitor, team, values, *files):
    """The files come first, so that all the text has to be read past them."""
    texts = {"csrf": PROOF, "nonce": "n", "prompt": "Why?", **values}
    body = [*(("files", it) for it in files), *((name, (None, text)) for name, text in texts.items())]
    return visitor.post(team.pages, files=body)


def shown(response):
    """What a browser would send from the form."""
    return dict(main(response).find(".//form").form_values())


def note(response, name):
    return main(response).get_element_by_id(f"{name}-note").text


def like(visitor, team, name):
    return visitor.get(f"/namespaces/{team.namespace}/new", params={"like": name})


def name_in(response):
    assert response.status_code == 303, response.text
    return response.headers["Location"].rpartition("/")[2]


def test_a_double_click_makes_one_task_and_other_files_another(visitor, team):
    with ThreadPoolExecutor(3) as pool:
        (name,) = set(pool.map(lambda _: name_in(send(visitor, team, {}, LEASE)), range(3)))
    assert (files_of(team, name), len(parts(team))) == ([LEASE], 1)
    assert name_in(send(visitor, team, {}, ("lease.txt", b"Amended."))) != name


def test_refused_files_keep_the_text_and_are_not_left_out_unnoticed(gateway, visitor, team):
    typed = {"prompt": "May we end it?", "words": "1.500"}
    too_large = send(
        visitor, team, typed | {"withoutFiles": "true"}, ("scan.pdf", bytes(3 * MAX_FILES_BYTES))
    )
    no_rights = send(visiting(gateway, team.token(*EDIT)), team, typed, LEASE)
    assert (too_large.status_code, "20 MiB" in note(too_large, "files")) == (413, True)
    assert (no_rights.status_code, "configmaps" in note(no_rights, "files")) == (403, True)
    assert shown(too_large).items() >= (typed | {"attached": "scan.pdf"}).items()
    assert "withoutFiles" not in shown(too_large)

    assert "Choose the files again" in note(send(visitor, team, shown(no_rights)), "files")
    assert not team.specs()
    assert "sources" not in started(send(visitor, team, shown(no_rights) | {"withoutFiles": "true"}), team)


def test_a_reader_is_told_at_the_top_and_a_forged_form_is_refused(gateway, visitor, team):
    reader = visiting(gateway, team.token(*VIEW))
    for files in ([], [LEASE]):
        refused = send(reader, team, {"prompt": "Keep me"}, *files)
        assert (refused.status_code, shown(refused)["prompt"]) == (403, "Keep me")
        assert "may not start tasks" in main(refused).find_class("notice bad")[0].text
    for client in (visitor, visiting(gateway, None)):
        assert send(client, team, {"csrf": ""}, LEASE).status_code == 403
    assert send(visitor, team, {"csrf": "b" * 32}, LEASE).status_code == 403
    assert not team.specs()


def test_only_the_profiles_of_the_namespace_are_offered_and_only_to_its_users(informed, team):
    url, editor = f"/namespaces/{team.namespace}/new", visiting(informed, team.token(*EDIT))
    page = main(editor.get(url))
    assert page.xpath(".//*[@name='sources.use']/@value") == ["wiki", "tickets"]
    assert page.xpath(".//*[@name='profile']/option/@value") == ["default", "large"]
    assert "minutes" not in editor.get("/namespaces/board/new").text
    assert "choose one of default, large" in note(send(editor, team, {"profile": "board"}), "profile")


def test_a_similar_question_starts_from_all_that_the_task_had(visitor, team):
    sources = {
        "use": ["web", "wiki"],
        "documents": [{"configMap": "contracts"}, {"configMap": "rents"}],
        "urls": ["https://a.example/x,y"],
        "includeDomains": ["a.example", "b.example"],
        "excludeUrls": ["https://a.example/old", "last year.pdf"],
        "maxAge": "year",
    }
    budget = {"steps": 9, "tokens": 200_000, "cost": "0.50", "time": "1h30m"}
    brief = {
        "prompt": "<Why>\n\n" + "so? " * 3000 + "Why?",
        "depth": "deep",
        "outline": ["1. Costs"],
        "words": 900,
    }
    team.create("one", **brief, sources=sources, budget=budget, profile="large", approval="Approved")
    response = like(visitor, team, "one")
    assert main(response).xpath(".//details[@open]/@id") == ["sources", "settings"]
    copy = started(send(visitor, team, shown(response)), team)
    assert copy == team.specs()["one"] | {"approval": "Required"}

    team.create("plain", sources={"use": ["web"]})
    assert not main(like(visitor, team, "plain")).xpath(".//details[@open]")
    assert like(visitor, team, "none").status_code == 404


def test_a_similar_question_follows_from_while_it_can_and_then_keeps_off_the_web(visitor, team, operator):
    prompt = "Why? " * 100 + "Well?"
    team.create("one", prompt=prompt, words=900, sources={"use": ["wiki"], "excludeUrls": ["a.pdf"]})
    team.create("two", prompt=None, sources={"excludeUrls": ["b.pdf"]}, **{"from": {"task": "one"}})
    team.create("three", prompt="And then?", **{"from": {"task": "two"}})
    operator.status("two", question=prompt[:300])
    inherited = {"sources.use": "wiki", "sources.excludeUrls": "a.pdf\nb.pdf"}
    assert (
        shown(like(visitor, team, "two")).items() >= (inherited | {"prompt": prompt, "words": "900"}).items()
    )
    assert (
        shown(like(visitor, team, "three")).items()
        >= (inherited | {"prompt": "And then?", "words": ""}).items()
    )

    team.send("DELETE", f"{team.resources}/one")
    response = like(visitor, team, "two")
    assert (shown(response)["prompt"], "cut short" in response.text) == (prompt[:300], True)
    assert "no source" in note(send(visitor, team, shown(response)), "web")


def test_another_try_gets_copies_of_the_files_or_asks_for_them(gateway, visitor, team, operator):
    files = [LEASE, ("large.pdf", bytes(MIB + 1)), ("empty.txt", b"")]
    failed = name_in(send(visitor, team, {"sources.documents": "contracts"}, *files))
    operator.status(failed, phase="Failed")

    def try_again(client=visitor):
        return client.post(f"{team.pages}/{failed}/continue", data={"csrf": PROOF, "nonce": "m"})

    (again,) = {name_in(try_again()) for _ in range(2)}
    assert files_of(team, again) == files
    assert team.specs()[again]["sources"]["documents"][0] == {"configMap": "contracts"}

    shared = started(try_again(visiting(gateway, team.token(*EDIT))), team)
    assert shared["sources"] == team.specs()[failed]["sources"]

    for part in parts(team):
        team.send("DELETE", f"{team.core}/configmaps/{part}")
    form = shown(visitor.get(try_again().headers["Location"]))
    assert form["attached"].splitlines() == [name for name, _ in files]


def chosen(*files):
    return [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_analyst_attaches_files_chooses_sources_and_asks_again(browser, informed, team, screen, tmp_path):
    files = [('Q3 "final" 報告.txt', b"One."), LEASE, ("lease.txt", b"Its namesake."), ("empty.txt", b"")]
    with (tmp_path / "scan.pdf").open("wb") as scan:
        scan.truncate(MAX_FILES_BYTES + 5 * MIB)
    with watched_page(browser, informed.url, **screen) as page:
        sign_in(page, uploader_token(team))
        page.get_by_role("link", name="Ask a question").click()
        question, picker = (
            page.get_by_label("What do you want to know?"),
            page.get_by_label("Files to research"),
        )
        start = page.get_by_role("button", name="Start the research")
        question.fill("When does the lease end?")
        page.get_by_label("Length in words").fill("１ ５００ words")
        picker.set_input_files(tmp_path / "scan.pdf")
        expect(page.get_by_role("alert")).to_contain_text("these have 25 MiB")
        page.get_by_text("Choose sources: the web, wiki, tickets").click()
        page.get_by_label("The company's wiki, with its <policies>").check()
        page.get_by_label("Support tickets").check()
        start.click()

        expect(page.locator("#files-note")).to_contain_text("20 MiB")
        expect(page.locator("#attached")).to_contain_text("choose them again")
        expect(picker).to_be_focused()
        picker.set_input_files(chosen(*files, LEASE))
        start.click()

        expect(page.get_by_role("alert")).to_contain_text("choose the profile large")
        assert fits(page)
        page.get_by_text("Outline, profile and budget").click()
        page.get_by_label("Profile", exact=True).select_option("large")
        picker.set_input_files(chosen(*files, LEASE))
        start.click()

        expect(page.get_by_role("heading", name="When does the lease end?")).to_be_visible()
        ((name, spec),) = team.specs().items()
        assert (spec["words"], spec["sources"]["use"]) == (1500, ["wiki", "tickets"])
        assert sorted(files_of(team, name)) == sorted(files)

        page.goto(f"/namespaces/{team.namespace}/new?like={name}")
        expect(page.locator("#attached li")).to_have_text([name for name, _ in files])
        expect(page.get_by_label("Support tickets")).to_be_checked()
        question.fill("And the rent?")
        start.click()
        expect(page.get_by_role("alert")).to_contain_text("Choose the files again")
        page.get_by_label("Ask without these files").check()
        page.get_by_label("Always").check()
        start.click()

        expect(page.get_by_role("heading", name="And the rent?")).to_be_visible()
        (similar,) = (spec for other, spec in team.specs().items() if other != name)
        assert (similar["sources"]["use"], "documents" in similar["sources"]) == (
            ["web", "wiki", "tickets"],
            False,
        )
