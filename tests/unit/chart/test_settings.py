"""From Helm values to the operator's configuration."""

import re

import pytest
import yaml

from research_core.api.profile import McpServer, Profile
from research_gateway.profiles import ProfileSummary, load_profiles
from tests.support.chart import ChartError, render
from tests.support.tools import ROOT

OWN_MODEL = {"baseURL": "http://ollama.models.svc:11434/v1", "name": "small"}
WIKI = {
    "url": "http://wiki.tools.svc/mcp",
    "tools": ["search"],
    "tokenSecret": {"name": "wiki", "key": "token"},
}


def test_the_defaults_make_a_valid_configuration():
    settings = render().settings
    assert (settings.namespace, settings.isolation, settings.watch_namespaces) == ("system", "role", [])
    assert settings.profiles["default"].model.base_url == "https://api.relax.ai/v1"
    assert settings.runner.resources == {
        "requests": {"cpu": "250m", "memory": "256Mi"},
        "limits": {"memory": "512Mi"},
    }


@pytest.mark.parametrize("path", sorted((ROOT / "examples" / "values").glob("*.yaml")), ids=lambda p: p.stem)
def test_an_example_profile_reaches_the_operator_unchanged(path):
    written = yaml.safe_load(path.read_bytes())["profiles"]["default"]
    assert render({}, "--values", str(path)).settings.profiles == {"default": Profile.model_validate(written)}


def test_ones_own_model_inherits_no_key_price_or_parameters():
    model = render({"profiles": {"default": {"model": OWN_MODEL}}}).settings.profiles["default"].model
    assert (model.api_key_secret, model.price, model.parameters) == (None, None, {})


def test_the_default_profile_can_change_its_search_and_keep_the_built_in_model():
    search = {"provider": "searxng", "url": "http://searxng.search.svc"}
    profile = render({"profiles": {"default": {"search": search}}}).settings.profiles["default"]
    assert (profile.search.provider, profile.model.api_key_secret.name) == ("searxng", "research-model")


def test_naming_other_profiles_leaves_no_default_that_nobody_asked_for():
    assert list(render({"profiles": {"local": {"model": OWN_MODEL}}}).settings.profiles) == ["local"]


def test_null_removes_what_an_earlier_values_file_set():
    flags = ("--values", str(ROOT / "examples/values/relaxai.yaml"))
    rendered = render({}, *flags, "--set", "profiles.default.model.apiKeySecret=null")
    assert rendered.settings.profiles["default"].model.api_key_secret is None


def test_mcp_servers_reach_the_operator_and_null_removes_one_or_all():
    values = {"profiles": {"default": {"mcp": {"wiki": WIKI, "old": WIKI}}}}
    profile = render(values, "--set", "profiles.default.mcp.old=null").settings.profiles["default"]
    assert profile.mcp == {"wiki": McpServer.model_validate(WIKI)}
    assert render(values, "--set", "profiles.default.mcp=null").settings.profiles["default"].mcp == {}


def test_numbers_keep_their_type_and_digits():
    parameters = {"seed": 12_345_678_901, "min_p": 0.00001, "stop": ["no", "1:30"]}
    model = {**OWN_MODEL, "contextTokens": 1_000_000, "parameters": parameters}
    profile = {
        "model": model | {"price": {"input": 0.1, "output": 2}},
        "limits": {"budget": {"tokens": 10**12}},
    }
    rendered = render({"profiles": {"default": profile}, "images": {"runner": {"tag": 20260101}}})
    assert rendered.settings.profiles["default"] == Profile.model_validate(profile)
    assert type(rendered.settings.profiles["default"].model.parameters["seed"]) is int
    assert rendered.settings.runner_image.endswith(":20260101")


def test_the_other_settings_reach_the_operator():
    values = {
        "database": {"isolation": "shared"},
        "maxConcurrentTasks": 0,
        "maxConcurrentTasksPerNamespace": 3,
        "logFormat": "json",
        "timing": {"nodeLoss": "5s"},
        "imagePullSecrets": [{"name": "pull"}],
        "runner": {"env": [{"name": "HTTPS_PROXY", "value": "http://proxy:3128"}]},
    }
    settings = render(values).settings
    assert (settings.isolation, settings.log_format, settings.timing.node_loss) == ("shared", "json", "5s")
    assert (settings.max_concurrent_tasks, settings.max_concurrent_tasks_per_namespace) == (0, 3)
    assert settings.runner.env == values["runner"]["env"]
    assert settings.runner.image_pull_secrets == [{"name": "pull"}]


def test_slack_needs_only_a_url_and_the_operator_may_read_the_secret_that_holds_one():
    inline = {"format": "slack", "url": "https://hooks.example.com/a"}
    kept = {"format": "slack", "urlSecret": {"name": "slack", "key": "url"}}
    rendered = render(
        {"profiles": {"default": {"notify": inline}, "b": {"model": OWN_MODEL, "notify": kept}}}
    )
    assert [rendered.settings.profiles[name].notify.wire() for name in ("default", "b")] == [inline, kept]
    [rule] = [rule for rule in rendered.one("Role")["rules"] if rule["resources"] == ["secrets"]]
    assert (rule["resourceNames"], rule["verbs"]) == (["slack"], ["get"])


@pytest.mark.parametrize(
    ("gateway", "url"),
    [
        ({"ingress": {"host": "a.test"}}, None),
        ({"ingress": {"enabled": True, "host": "a.test"}}, "http://a.test"),
        ({"ingress": {"enabled": True, "host": "a.test", "tlsSecret": "tls"}}, "https://a.test"),
        ({"ingress": {"enabled": True, "host": "a.test"}, "url": "https://b.test"}, "https://b.test"),
    ],
)
def test_links_lead_to_the_gateways_url_or_else_to_its_ingress(gateway, url):
    assert render({"gateway": {"enabled": True, **gateway}}).settings.gateway_url == url


def test_each_release_has_its_own_installation_name():
    releases = [("a-b", "c"), ("a", "b-c"), ("n" * 63, "r" * 52 + "1"), ("n" * 63, "r" * 52 + "2")]
    names = {
        render(namespace=namespace, release=release).settings.installation for namespace, release in releases
    }
    assert len(names) == len(releases)
    assert all(re.fullmatch(r"[a-z0-9][-a-z0-9.]{0,61}[a-z0-9]", name) for name in names)


def test_the_gateway_learns_only_the_names_and_descriptions_of_servers(tmp_path):
    board = {"model": OWN_MODEL, "namespaces": ["board"], "mcp": {"wiki": WIKI | {"description": 'A "wiki"'}}}
    profiles = {"default": {"mcp": {"wiki": WIKI, "gone": None}}, "board": board}
    pod = render({"gateway": {"enabled": True}, "profiles": profiles}).pod("research-gateway")
    (tmp_path / "profiles.json").write_text(pod["metadata"]["annotations"]["research-operator.dev/profiles"])
    assert load_profiles(tmp_path / "profiles.json") == {
        "default": ProfileSummary(servers={"wiki": ""}),
        "board": ProfileSummary(namespaces=["board"], servers={"wiki": 'A "wiki"'}),
    }


def test_rendering_twice_gives_the_same_objects():
    values = {"database": {"url": "postgresql://a:b@db/research"}, "gateway": {"enabled": True}}
    assert render(values) == render(values)


@pytest.mark.parametrize(
    "change",
    [{"maxConcurrentTasks": 1}, {"database": {"url": "postgresql://db/x"}}, {"database": {"ca": "PEM"}}],
)
def test_a_changed_setting_restarts_the_operator(change):
    assert render(change).pod()["metadata"]["annotations"] != render().pod()["metadata"]["annotations"]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replica": 2}, "replica"),
        ({"database": {"isolation": "none"}}, "isolation"),
        ({"database": {"existingSecret": {"name": ""}}}, "database.url"),
        ({"timing": {"drain": 30}}, "drain"),
        ({"profiles": {"other": {}}}, "model"),
        ({"profiles": {"default": {"model": {"name": "small"}}}}, "baseURL"),
        ({"profiles": {"default": {"model": {**OWN_MODEL, "baseURL": "ollama:11434"}}}}, "baseURL"),
        ({"profiles": {"default": {"model": {**OWN_MODEL, "apiKey": "sk-1"}}}}, "apiKey"),
        ({"profiles": {"default": {"search": {"provider": "searxng"}}}}, "url"),
        ({"profiles": {"default": {"model": OWN_MODEL, "limits": {"budget": {"cost": "1"}}}}}, "model.price"),
        ({"profiles": {"default": {"mcp": {"wiki": {"url": WIKI["url"]}}}}}, "tools"),
        ({"profiles": {"default": {"mcp": {"wiki": WIKI | {"url": "wiki:80"}}}}}, "url"),
        ({"profiles": {"default": {"mcp": {"Wiki": WIKI}}}}, "Wiki"),
        ({"profiles": {"default": {"mcp": {"web": WIKI}}}}, "named web"),
        ({"profiles": {"default": {"mcp": {"a-b": WIKI, "a_b": WIKI}}}}, "differ only in"),
        ({"gateway": {"enabled": True, "ingress": {"enabled": True}}}, "gateway.ingress.host"),
        ({"gateway": {"url": "research.example.com"}}, "url"),
        ({"profiles": {"default": {"notify": {"url": "https://a.test"}}}}, "signingSecret"),
        ({"profiles": {"default": {"notify": {"format": "slack"}}}}, "url or urlSecret"),
        ({"networkPolicy": {"enabled": True}}, "networkPolicy.runnerNamespaces"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, named):
    with pytest.raises(ChartError, match=named):
        render(values)
