from markdown_it import MarkdownIt

from support.decisions import EIGHT, EIGHTY, NO_REDIS, reject_redis


def test_decisions_are_listed_searched_and_marked(box):
    session = reject_redis(box)
    box.session(EIGHT)
    newest, row = box.json("decisions")
    assert newest["quote"] == EIGHT
    assert (row["session"], row["agent"], row["quote"], row["kind"]) == (
        session.session,
        "claude-code",
        NO_REDIS,
        "rejected",
    )
    assert box.json("decisions", "--no-vectors", "redis") == [row]
    assert f"rejected by user · {row['quoteHash']}" in box.run("decisions").stdout
    box.run("decisions", "--mark", row["quoteHash"], "dismissed")
    assert box.json("decisions") == [newest]
    box.run("decisions", "--mark", row["quoteHash"], "none")
    assert box.json("decisions") == [newest, row]
    assert "has the hash" in box.run("decisions", "--mark", "0", "none", status=1).stderr
    box.run("decisions", "--json", "--markdown", status=2)


def test_the_log_is_complete_and_tells_what_was_superseded(box):
    box.session(EIGHT)
    box.session(EIGHTY)
    for number in range(21):
        box.session(f"Let's use port {number} rather than a socket, because the firewall allows it.")
    log = box.run("decisions", "--markdown").stdout
    assert MarkdownIt().render(log).count("<h2>") == 23
    assert f"**Superseded** by “{EIGHTY}”" in log
