import random

WORDS = "cart total tax invoice coupon refund stock order parcel label price export ledger customer address".split()


def chatter(box, sessions, exchanges, seed=1):
    """Sessions of meaningless but distinct talk and edits."""
    chance, recorders = random.Random(seed), []
    for _ in range(sessions):
        recorder = box.session()
        for _ in range(exchanges):
            recorder.user(" ".join(chance.choices(WORDS, k=8)))
            recorder.write(f"{chance.choice(WORDS)}.py", f"value = {chance.random()}\n")
            recorder.say(" ".join(chance.choices(WORDS, k=30)))
        recorders.append(recorder)
    return recorders
