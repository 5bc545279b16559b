import pytest

from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.language_models import configured_model
from support.scripted_model import Hang, Raw, Say, ScriptedModel


def ask(box, server, **table):
    return configured_model(box, url=server.url, model="tiny", **table).ask("Grüße?")


def completion(finish_reason="stop", **message):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish_reason}]})


def test_the_prompt_alone_is_sent_and_only_when_asked(box):
    with ScriptedModel("<think>{Hm.}</think>\n Danke. ") as server:
        model = configured_model(box, url=server.url + "/", model="tiny")
        assert (model.name, model.destination) == ("tiny", f"tiny at {server.url}/, on this machine")
        assert server.paths == []
        assert model.ask("Grüße?") == "Danke."
    [request] = server.requests
    assert server.paths == ["/v1/chat/completions"]
    assert (request.body["model"], request.body["messages"]) == ("tiny", [{"role": "user", "content": "Grüße?"}])
    assert (request.tools, request.headers.get("Authorization")) == ([], None)


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (Raw(401, {"error": {"message": "Bad \x1b[31mkey"}}), UnreachableError, "status 401: Bad key$"),
        (Raw(404, {"error": "model 'tiny' not found"}), UnreachableError, "status 404: model 'tiny' not found$"),
        (Raw(429), UnreachableError, r"status 429\.$"),
        (Raw(503, b"<h1>Busy\xff</h1>"), UnreachableError, "status 503: <h1>Busy"),
        (Raw(200, b"<html>Welcome"), UnreachableError, "no chat completion"),
        (Raw(200, {"choices": []}), UnreachableError, "no chat completion"),
        (Raw(200, b'{"other": ' + b"[" * 100_000), UnreachableError, "no chat completion"),
        (Raw(200, b"x", {"Transfer-Encoding": "chunked"}), UnreachableError, "broke off"),
        (Raw(400, {"error": {"message": "It exceeds the context size"}}), BadAnswerError, "context_tokens"),
        (Say('{"title": "Ha', is_cut_short=True), BadAnswerError, "cut short"),
        (Raw(200, b'{"choices": [{"mess', {"Content-Length": 500}), BadAnswerError, "cut short"),
        (completion("content_filter", content="Half"), BadAnswerError, "declined"),
        (completion(content=None, refusal="I can't help."), BadAnswerError, "declined"),
        (completion(content=None), BadAnswerError, "no answer"),
        (Say("<think>And on, and on"), BadAnswerError, "no answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failures_are_told_apart(box, step, error, message):
    with ScriptedModel(step) as server, pytest.raises(error, match=message):
        ask(box, server)


def test_half_a_character_does_not_spoil_an_answer(box):
    with ScriptedModel(completion(content="a\ud83d b\ude00 😀 \\ud83d")) as server:
        assert ask(box, server) == "a b 😀 \\ud83d"


@pytest.mark.parametrize("step", [Hang(), Hang(drips=True)], ids=["silent", "dripping"])
def test_a_server_that_hangs_is_given_up(box, step):
    with ScriptedModel(step) as server, pytest.raises(UnreachableError, match=r"no answer within 0\.3 seconds"):
        ask(box, server, timeout_seconds=0.3)


def test_a_server_that_has_stopped_is_named(box):
    with ScriptedModel("Yes.") as server:
        pass
    with pytest.raises(UnreachableError, match=f"{server.url} cannot be reached"):
        ask(box, server)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(box, status):
    with ScriptedModel("Yes.") as other, ScriptedModel() as server:
        server.steps = [Raw(status, headers={"Location": f"{other.url}/chat/completions"})]
        with pytest.raises(UnreachableError, match="redirects"):
            ask(box, server)
    assert other.paths == []


def test_no_proxy_is_used(box, monkeypatch):
    with ScriptedModel("Proxied.") as proxy, ScriptedModel("Direct.") as server:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert ask(box, server) == "Direct."
    assert proxy.paths == []


def test_the_key_comes_from_the_variable_named_and_is_never_shown(box, monkeypatch):
    with ScriptedModel(lambda request: Raw(401, {"error": request.headers["Authorization"]})) as server:
        with pytest.raises(UnreachableError, match="MY_MODEL_KEY, which `api_key_env` names, holds no key"):
            ask(box, server, api_key_env="MY_MODEL_KEY")
        assert server.paths == []
        monkeypatch.setenv("MY_MODEL_KEY", "sesame")
        with pytest.raises(UnreachableError, match=r"401: Bearer \[redacted\]$"):
            ask(box, server, api_key_env="MY_MODEL_KEY")
    assert server.requests[0].headers["Authorization"] == "Bearer sesame"
