"""One piece of work that every real agent goes through: what is said and done in it, in this order."""

PROMPT = "Carts expire too soon. Keep them for an hour."
OPENING_REPLY = "The lifetime is set in the cart module, so I will change it there."

QUESTION = "Where should abandoned carts be stored?"
OPTIONS = {"SQLite": "One file, and nothing more to run", "Redis": "A server of its own"}
ANSWER = "SQLite"

PLAN = "# Longer carts\n\n1. Raise the lifetime to sixty minutes.\n2. Commit the change."
PLAN_APPROVAL = "Implement the plan."
"""Where an agent goes on from its plan only with a new prompt."""

FILE = "cart.py"
OLD_LINE = "CART_LIFETIME_SECONDS = 5"
NEW_LINE = "CART_LIFETIME_SECONDS = minutes_to_seconds(60)"

FAILING_COMMAND = "sh check.sh"
ERROR = "AssertionError: the lifetime of a basket is not documented"
EXIT_STATUS = 3

INTERJECTION = "While you are at it, remember that wishlists never expire."
"""Typed while the agent is working."""

COMMIT_SUBJECT = "Keep carts for an hour"
COMMIT_COMMAND = f'git commit --all --message "{COMMIT_SUBJECT}"'
CHATTER = "1 file changed"
"""Part of what that command prints."""

REJECTED_COMMAND = "rm -r cache"
REASON = "Don't delete the cache, because the importer reads it overnight."

TASK = "Find every caller that assumes a short cart lifetime."
REPORT = "Only the checkout banner assumes a short lifetime."

DECISION = "We decided to use a sliding expiry instead of a fixed one, because shoppers come back to their carts."
"""The reply that ends the work."""

SUMMARY = "Summary so far: the shopping trolley lasts longer now."
"""What the model answers when the context is compacted."""

RESUMING_PROMPT = "Does the change affect guest shoppers too?"
RESUMING_REPLY = "Yes, guests share the same lifetime."


def lay_out(box):
    """The project before the work."""
    box.repository()
    box.git("config", "user.name", "Test")
    box.git("config", "user.email", "test@example.invalid")
    (box.project / FILE).write_text(f"from clock import minutes_to_seconds\n\n{OLD_LINE}\n")
    (box.project / "check.sh").write_text(f"echo '{ERROR}' >&2\nexit {EXIT_STATUS}\n")
    (box.project / "cache").mkdir()
    (box.project / "cache" / "prices").write_text("1\n")
    box.git("add", "--all")
    box.git("commit", "--message", "Add the cart")
