"""Each expectation has one character a line: the session that wrote it, or `.` for none."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.domain import Action, Outcome
from backstory.provenance.lines.tracing import MAX_LINES
from backstory.sources.toolkit import hunks
from support.credits import by_hand, credits, opened, record, stories
from support.git import add_worktree, remove_worktree

CART = """\
import { taxRate } from './tax';

export function subtotal(items) {
  const prices = items.map(item => item.price * item.quantity);
  return prices.reduce(addAmounts, startingBalance, 'cents');
}
"""
SHIPPING = """\

export function shipping(weightInGrams) {
  if (weightInGrams > heavyParcelLimit) {
    return heavyParcelFee;
  }
  return standardParcelFee;
}
"""


@pytest.fixture
def cart(box):
    """Session a wrote the file, and session b added a function."""
    box.session("Add up the cart", id="a").write("src/cart.js", CART)
    box.session("Charge for shipping", id="b").write("src/cart.js", CART + SHIPPING)
    return CART + SHIPPING


def test_rewriting_a_file_credits_only_what_changed(box, cart):
    assert credits(box, "src/cart.js") == "a aaaa bbbbbb"


def test_lines_that_a_person_wrote_around_and_within_get_none(box, cart):
    text = "// Money is in cents.\n" + cart.replace("  return prices", "  log(prices);\n  return prices")
    assert credits(box, "src/cart.js", text.replace("heavyParcelFee;", "heavyParcelFee * 2;")) == ".a aa.aa bb.bbb"


def test_adding_brackets_to_a_line_is_an_edit(box):
    code = "const gross = netAmount + surcharge * taxFactor;\nreport(gross, currencyCode);\n"
    box.session("Tax the surcharge", id="a").write("tax.js", code)
    assert credits(box, "tax.js", code.replace("netAmount + surcharge", "(netAmount + surcharge)")) == ".a"


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("  ", "\t"),
        lambda text: "".join(f"    {line}" for line in text.splitlines(keepends=True)),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("'", '"').replace(";", "").replace("item =>", "(item) =>"),
        lambda text: "\ufeff" + text,
    ],
    ids=["tabs", "indented", "crlf", "quotes", "bom"],
)
def test_formatting_within_lines(box, cart, reformat):
    assert credits(box, "src/cart.js", reformat(cart)) == "a aaaa bbbbbb"


def test_a_formatter_splits_a_line(box, cart):
    split = 'reduce(\n    addAmounts,\n    startingBalance,\n    "cents",\n  );'
    text = cart.replace("reduce(addAmounts, startingBalance, 'cents');", split)
    assert credits(box, "src/cart.js", text) == "a aaaaaaaa bbbbbb"


def test_a_formatter_joins_lines(box):
    by_hand(box, "pay.py", "import gateway\nreceipt = None\n")
    call = "receipt = gateway.charge(\n    customer,\n    amount,\n    retries=3,\n)"
    box.session("Charge the customer", id="a").edit("pay.py", "receipt = None", call)
    assert credits(box, "pay.py", "import gateway\nreceipt = gateway.charge(customer, amount, retries=3)\n") == ".a"


def test_a_comment_is_refilled(box):
    text = "# Refunds go back to the card that\n# paid, since the gateway knows no other.\nREFUND_TO_CARD = True\n"
    box.session("Explain refunds", id="a").write("pay.py", text)
    refilled = (
        "# Refunds go back to\n# the card that paid, since the\n# gateway knows no other.\nREFUND_TO_CARD = True\n"
    )
    assert credits(box, "pay.py", refilled) == "aaaa"


def test_a_person_reorders_functions(box, cart):
    assert credits(box, "src/cart.js", SHIPPING + CART) == " bbbbbba aaaa"


def test_an_agent_that_indents_a_line_did_not_write_it(box):
    by_hand(box, "job.py", "def run(queue):\n    deliver(queue.pop())\n")
    wrapped = "    while queue:\n        deliver(queue.pop())"
    box.session("Drain the queue", id="a").edit("job.py", "    deliver(queue.pop())", wrapped)
    assert credits(box, "job.py") == ".a."


def test_a_lone_brace_goes_with_its_block(box):
    box.session("Write the cart", id="a").write("cart.js", CART + SHIPPING)
    rewritten = "function mine() {\n  return 1;\n}\n" + SHIPPING
    assert credits(box, "cart.js", rewritten) == "... aaaaaa"


def test_a_short_line_is_found_through_later_edits_of_its_context(box):
    by_hand(box, "limits.py", "FIRST_SETTING = 1\nLAST_SETTING = 2\n")
    box.session("Add n", id="a").edit("limits.py", "LAST", "n = 3\nLAST")
    box.session("Rename both", id="b").write("limits.py", "LOWEST_LEVEL = 1\nn = 3\nHIGHEST_LEVEL = 2\n")
    assert credits(box, "limits.py") == "bab"


def test_the_same_line_elsewhere_is_not_credited(box):
    text = "def load(path):\n    check(path)\n    return None\n\n\ndef store(path, record):\n    return None\n"
    by_hand(box, "disk.py", text)
    box.session("Check before storing", id="a").edit("disk.py", "record):\n", "record):\n    check(path)\n")
    assert credits(box, "disk.py") == "...  .a."
    assert credits(box, "disk.py", text) == "...  .."


def test_failed_and_rejected_edits_earn_nothing(box):
    by_hand(box, "cart.js", CART)
    session, call = box.session("Add up the cart", id="a"), {"file_path": str(box.project / "cart.js"), "content": CART}
    session.tool("Write", call, "File has not been read yet", error=True)
    session.reject("Write", call, "I will do it myself")
    assert credits(box, "cart.js") == ". ...."


def test_a_rewound_edit_that_stayed_in_the_file(box):
    session = box.session("Look at the cart", "It is empty.", id="a")
    fork = session.parent
    session.user("Sum the prices in cents")
    session.write("cart.js", CART)
    session.parent = fork
    session.user("Describe the checkout instead")
    assert stories(box, "cart.js", "subtotal")[0].reason.request == "Sum the prices in cents"


def test_a_line_with_a_secret_matches_its_redacted_record(box):
    box.configure("redact = ['ACME-[0-9]+']")
    box.session("Set up the client", id="a").write("client.py", 'client = connect(licence="ACME-20394857")\n')
    assert credits(box, "client.py") == "a"


def test_here_documents(box):
    by_hand(box, "src/cart.js", CART + SHIPPING)
    box.session("Add up the cart", id="a").bash(f"cd src && cat > cart.js <<'EOF'\n{CART}EOF")
    box.session("Charge for shipping", id="b").bash(f"cat <<EOF >> src/cart.js\n{SHIPPING}EOF")
    assert credits(box, "src/cart.js") == "a aaaa bbbbbb"


@pytest.mark.parametrize(("rest", "expected"), [("\nnpm test", "a aaaa"), ("", ". ....")])
def test_a_here_document_counts_if_only_a_later_command_failed(box, rest, expected):
    command = f"cat > cart.js <<'EOF'\n{CART}EOF{rest}"
    box.session("Add up the cart", id="a").tool("Bash", {"command": command}, "Exit code 1", error=True)
    assert credits(box, "cart.js", CART) == expected


def test_a_subagent_in_its_own_file(box):
    parent = box.session("Have a subagent add up the cart", id="a", day=1)
    child = box.session(id="a", day=1.01)
    child.file, child.extra = parent.file.with_suffix("") / "subagents" / "agent-7.jsonl", {"isSidechain": True}
    child.user("Write cart.js")
    child.say("Prices stay in cents, so that the subtotal never rounds.")
    child.write("cart.js", CART)
    parent.time = child.time
    parent.commit("abc1234", "Add up the cart")
    (story,) = stories(box, "cart.js", "subtotal")
    assert (story.author.session.id, story.reason.commit.hash) == ("a", "abc1234")
    assert story.reason.request == "Have a subagent add up the cart"
    assert story.reason.explanation == "Prices stay in cents, so that the subtotal never rounds."


def test_a_subagent_inside_progress_records(box):
    parent, child = box.session("Have a subagent add up the cart", id="a"), box.session(id="scratch")
    child.write("cart.js", CART)
    for line in child.file.read_text(encoding="utf-8").splitlines():
        parent.record("progress", data={"type": "agent_progress", "agentId": "7", "message": json.loads(line)})
    child.file.unlink()
    assert credits(box, "cart.js") == "a aaaa"


def test_work_in_a_worktree_that_is_gone(box):
    worktree = box.root / "work" / "elsewhere"
    box.repository()
    add_worktree(box.project, worktree)
    box.session("Add up the cart", id="a", directory=worktree).write("src/cart.js", CART)
    box.index()
    remove_worktree(box.project, worktree)
    assert credits(box, "src/cart.js", CART) == "a aaaa"


@pytest.mark.parametrize(
    ("commands", "name"),
    [
        (["mv src/cart.js src/basket.js"], "src/basket.js"),
        (["git mv src/cart.js lib/"], "lib/cart.js"),
        (["mv -t lib src/cart.js >/dev/null"], "lib/cart.js"),
        (["git mv src shop"], "shop/cart.js"),
        (["mkdir -p packages && mv src packages"], "packages/src/cart.js"),
        (["mv src lib", "cd lib && mv cart.js basket.js 2>&1"], "lib/basket.js"),
        (["mv src/cart.js a.js", "mv a.js src/cart.js", "mv src/cart.js a.js"], "a.js"),
    ],
)
def test_recorded_moves(box, cart, commands, name):
    # The old file stays on disk here, so that only the record can tell.
    session = box.session("Tidy up", id="c")
    for command in commands:
        session.bash(command)
    assert credits(box, name, cart) == "a aaaa bbbbbb"


def test_a_rename_that_nothing_recorded(box, cart):
    (box.project / "src/cart.js").rename(box.project / "basket.js")
    box.session("Drop the tax", id="c").edit("basket.js", "{ taxRate }", "{ vatRate }")
    assert credits(box, "basket.js") == "c aaaa bbbbbb"
    provenance, file, text = opened(box, "basket.js")
    assert [visit.session.id for visit in provenance.why_file(file, text)] == ["c", "b", "a"]


def test_a_copy_by_hand_is_not_a_rename(box, cart):
    shutil.copy(box.project / "src/cart.js", box.project / "copy.js")
    assert credits(box, "copy.js") == ". .... ......"


def test_one_line_in_common_with_a_deleted_file_is_not_a_rename(box, cart):
    (box.project / "src/cart.js").unlink()
    assert credits(box, "other.js", "export function subtotal(items) {\n  return 0;\n}\n") == "..."


def test_ragged_hunks(box):
    by_hand(box, "net.py", "session = open_session(timeout=seconds(90), verify=True)\nattempts = 90\n")
    record(
        box, "a", 1, "net.py", Action.EDIT, [hunks.replacement("", "session = open_session(timeout=5, verify=True)")]
    )
    record(box, "b", 2, "net.py", Action.EDIT, [hunks.replacement("timeout=5", "timeout=seconds(90)")])
    record(box, "c", 3, "net.py", Action.EDIT, [hunks.replacement("3", "90")])
    assert credits(box, "net.py") == "b."
    assert [visit.session.id for visit in stories(box, "net.py", "session")[0].earlier] == ["a"]


def test_a_hunk_without_context_or_line_number(box):
    record(box, "a", 1, "net.py", Action.EDIT, [hunks.marked_lines(["-retries = 1", "+retries = 5"])])
    assert credits(box, "net.py", "import time\nretries = 5\n") == ".a"
    assert credits(box, "net.py", "retries = 5\nimport time\nretries = 5\n") == "..."


def test_an_unknown_outcome_counts_only_where_its_text_is(box):
    record(box, "a", 1, "cart.js", Action.EDIT, [hunks.replacement("", SHIPPING)], Outcome.UNKNOWN)
    assert credits(box, "cart.js", CART) == ". ...."
    assert credits(box, "cart.js", CART + SHIPPING) == ". .... aaaaaa"


def test_an_overwrite_is_not_credited_with_lines_known_to_be_older(box):
    patch = [" import os", "+import logging", " import sys"]
    record(box, "a", 1, "main.py", Action.EDIT, [hunks.marked_lines(patch)])
    text = "import os\nimport logging\nimport sys\nlogging.info(sys.argv)\n"
    record(box, "b", 2, "main.py", Action.OVERWRITE, hunks.whole_file(text))
    assert credits(box, "main.py", text) == ".a.b"


def test_two_overwrites(box):
    record(box, "a", 1, "cart.js", Action.OVERWRITE, hunks.whole_file(CART))
    record(box, "b", 2, "cart.js", Action.OVERWRITE, hunks.whole_file(CART + SHIPPING))
    assert credits(box, "cart.js", CART + SHIPPING) == "a aaaa bbbbbb"


@pytest.mark.parametrize("extra", ["x\n" * MAX_LINES, "\0", "a;" * 20_000], ids=["huge", "binary", "minified"])
def test_files_past_the_limits(box, cart, extra):
    assert set(credits(box, "src/cart.js", cart + extra)) == {".", " "}


def test_a_repetitive_file_at_the_limit(box):
    rows = "- enabled: true\n  weight: 1\n" * (MAX_LINES // 4 - 2)
    box.session("Generate the table", id="a").write("table.yml", f"first_table:\n{rows}second_table:\n{rows}")
    found = credits(box, "table.yml", f"first_table:\n{rows}# By hand.\nsecond_table:\n{rows}")
    assert (found.count("."), found.index(".")) == (1, rows.count("\n") + 1)


STEPS = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 30), st.integers(0, 3), st.integers(0, 4)), max_size=8
)


@given(STEPS)
def test_any_series_of_edits_is_credited_exactly(tmp_path_factory, box, steps):
    """Each step is a session, a place, and how many lines it removes and adds."""
    name = f"{tmp_path_factory.mktemp('file').name}.py"
    lines = [(".", f"written_by_hand({number})") for number in range(6)]
    for day, (author, place, removed, added) in enumerate(steps):
        before = "".join(f"{text}\n" for _, text in lines)
        place %= len(lines) + 1
        lines[place : place + removed] = [(author, f"step_{day}_adds({number})") for number in range(added)]
        patch = hunks.between_versions(before, "".join(f"{text}\n" for _, text in lines))
        record(box, f"{author}{day}{name}", day, name, Action.EDIT, patch)
    assert credits(box, name, "".join(f"{text}\n" for _, text in lines)) == "".join(author for author, _ in lines)
