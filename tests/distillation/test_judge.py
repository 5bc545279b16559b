import json
import subprocess

from support.sandbox import COMMAND
from support.secrets import made_up


def queries(box, *rows):
    file = box.root / "queries.jsonl"
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return "eval", file, "--judge", "--no-vectors"


def stock_sessions(box):
    first = box.session("Count the stock, all the stock", "The stock is counted.")
    return first, box.session("Why is the stock page slow?", "It lacked an index."), box.session("Print labels")


def test_it_needs_only_queries(box, model):
    first, second, _ = stock_sessions(box)
    model.affirms("lacked an index")
    arguments = queries(box, {"query": "stock"}, {"query": "page slow"}, {"query": "labels"}, {"query": "zebra"})
    report = box.json(*arguments, "--yes")
    (score,) = report["scores"]
    assert (report["model"], report["agreement"], score["hit@1"], score["hit@3"]) == ("Parrot", None, 0.25, 0.5)
    assert score["misses"][0] == {"line": 1, "query": "stock", "rank": 2, "found": [first.session, second.session]}
    assert len(model.prompts()) == 3


def test_it_reports_its_agreement_with_labels_that_it_never_sees(box, model):
    first, second, third = stock_sessions(box)
    model.affirms("stock")
    labelled = [{"query": "stock", "sessions": [first.session]}, {"query": "labels", "sessions": [third.session]}]
    arguments = queries(box, *labelled, {"query": "page slow"})
    agreement = box.json(*arguments, "--yes")["agreement"]
    assert agreement == {"share": 0.333, "both": 1, "neither": 0, "onlyJudge": 1, "onlyLabels": 1}
    assert "agrees with the labels on 33% of 3 hits" in box.run(*arguments, "--yes").stdout
    assert not any(each.session[:8] in prompt for each in (first, second, third) for prompt in model.prompts())


def test_it_asks_first_and_redacts_the_query(box, model):
    stock_sessions(box)
    secret = made_up("ghp_‹a36›")
    arguments = queries(box, {"query": f'"count the stock" {secret}'})
    assert "1 prompt of about" in box.run(*arguments, status=1).stderr
    assert model.prompts() == []
    box.run(*arguments, input="y\n")
    assert [secret in prompt for prompt in model.prompts()] == [False]


def test_a_query_that_was_not_graded_is_no_miss(box, model):
    stock_sessions(box)
    model.affirms("stock")
    model.says("labels", '{"conversations": []}')
    report = box.json(*queries(box, {"query": "stock"}, {"query": "labels"}), "--yes", status=1)
    assert (report["ungraded"], report["scores"][0]["hit@1"]) == (1, 1)


def test_a_session_that_is_forgotten_meanwhile_is_not_sent(box, model):
    _, _, third = stock_sessions(box)
    arguments = map(str, queries(box, {"query": "stock"}, {"query": "labels"}))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *arguments], cwd=box.project, encoding="utf-8", **pipes) as judging:
        assert any("2 prompts" in line for line in judging.stderr)
        box.run("forget", third.session, "--yes")
        assert "Left out as ungraded: 1 " in judging.communicate("y\n")[0]
    assert ["Print labels" in prompt for prompt in model.prompts()] == [False]
