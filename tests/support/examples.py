from backstory.system import WINDOWS


def examples(count):
    """How many to try of a property whose examples each write files, which is slow under Wine."""
    return count // 4 if WINDOWS else count
