"""Generate a Claude Code archive with the proportions of a real one: little prose among much tool output."""

import itertools
import random
import uuid
from pathlib import Path

from backstory_server.demo.recorder import Recorder

_SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
_COMMON = "the a to of and in is for that with this we it on not file test error change function should".split()
_TOPICS = (
    "cache queue login invoice search layout migration export timeout retry schema billing upload permission "
    "dashboard deploy session token report webhook cart payment index logging theme locale backup"
).split()
_FILES = 300


class Writer:
    """Words follow Zipf's law over a vocabulary that grows with the archive."""

    def __init__(self, sessions: int) -> None:
        self.chance = random.Random(1)
        invented = {"".join(self.chance.choices(_SYLLABLES, k=3)) for _ in range(int(200 * sessions**0.5))}
        self._words = [*_COMMON, *_TOPICS, *sorted(invented)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(2, len(self._words) + 2)))
        self.output = self.code(900)

    def words(self, count: int) -> str:
        return " ".join(self.chance.choices(self._words, cum_weights=self._weights, k=count))

    def prose(self, sentences: int) -> str:
        return " ".join(f"{self.words(14).capitalize()}." for _ in range(sentences))

    def query(self) -> str:
        return f"{self.chance.choice(_TOPICS)} {self.words(self.chance.randint(1, 6))}"

    def code(self, lines: int) -> str:
        return "".join(
            f"{self.words(2).replace(' ', '_')} = load({self.chance.randrange(9999)})\n" for _ in range(lines)
        )


def generate(home: Path, project: Path, sessions: int) -> None:
    writer = Writer(sessions)
    for number in range(sessions):
        work(Recorder(home / ".claude", project, str(uuid.UUID(int=number << 96)), 1.7e9 + 3600 * number), writer, 3)


def work(session: Recorder, writer: Writer, requests: int) -> None:
    for _ in range(requests):
        session.user(writer.prose(writer.chance.choice([1, 2, 25])))
        path = f"src/module{writer.chance.randrange(_FILES)}.py"
        if not (session.directory / path).exists():
            session.write(path, writer.code(150))
        for _ in range(3):
            session.say(writer.prose(2))
            session.tool("Read", {"file_path": str(session.directory / path)}, writer.output)
            lines = (session.directory / path).read_text().splitlines(keepends=True)
            session.edit(path, writer.chance.choice(lines), writer.code(writer.chance.randint(1, 2)))
            session.bash("make test", writer.output)
        session.say(writer.prose(8))
