"""A repository whose commits have the times of a test's sessions."""

from support.credits import by_hand

RETRY = """\
def retry_delay(attempt):
    delay_in_seconds = min(2**attempt, MAX_BACKOFF_SECONDS)
    record_waiting_time(attempt, delay_in_seconds)
    return delay_in_seconds + random_jitter()
"""
REFUND = """\
def refund_order(order, gateway):
    receipt = gateway.refund(order.payment_reference)
    journal.append(("refund", order.number, receipt))
    return notify_customer(order.customer, receipt)
"""
LONG = "".join(f"receipt_{n} = gateway.charge(order_{n}.total_in_cents, customer_{n}.default_card)\n" for n in range(5))
WRAPPED = LONG.replace("(", "(\n    ").replace(", ", ",\n    ").replace(")", ",\n)")


class Committer:
    def __init__(self, box, monkeypatch):
        self._box, self._monkeypatch = box, monkeypatch
        self.at(1_700_000_000)
        box.git("init")
        by_hand(box, "README.md", "A shop.\n")
        self("Start", 1_700_000_000)

    def __call__(self, subject, after, *options):
        """Commits all there is, an hour after a session or at a time, and returns the hash."""
        self.at(after.time + 3600 if hasattr(after, "time") else after)
        self._box.git("add", "--all")
        self._box.git("commit", "--allow-empty", "-m", subject, *options)
        return self.head()

    def at(self, time):
        for role in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{role}_DATE", f"{int(time)} +0000")

    def head(self):
        return self._box.git("rev-parse", "HEAD").strip()
