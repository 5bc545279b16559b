"""What the writers share, and a quick way to see what the library makes of their files."""

import itertools
import json
import os
from datetime import UTC, datetime

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.history import History
from backstory.indexing.ingest import Ingest
from backstory.sources import readers
from backstory.status.diagnosis import diagnose
from support.sandbox import START

SESSION = "0a1b2c3d-0000-4000-8000-000000000001"
OTHER = "0a1b2c3d-0000-4000-8000-000000000002"
_ticks = itertools.count(1)


class Writer:
    """Collects `records` through `user`, `say`, `read`, `edit` and `shell`, until `save` writes them to `file`."""

    layout = "lines"
    """Or "document", "compressed", "database", "markdown"."""
    has_outcomes = True

    def __init__(self, box, directory=None, session=SESSION):
        self.home, self.directory, self.session = box.home, str(directory or box.project), session
        self.records, self.count = [], 0
        self.begin()

    def begin(self):
        pass

    @property
    def saved_id(self):
        """The session's id in the library."""
        return self.session

    def next_id(self):
        self.count += 1
        return f"{self.session[-4:]}-{self.count}"

    @property
    def milliseconds(self):
        return int(START + 60 * self.count) * 1000

    @property
    def now(self):
        return datetime.fromtimestamp(self.milliseconds / 1000, UTC).isoformat().replace("+00:00", "Z")

    def path(self, name):
        return self.directory + ("\\" if "\\" in self.directory else "/") + name

    def talk(self, *messages):
        for number, text in enumerate(messages):
            (self.say if number % 2 else self.user)(text)
        return self

    def content(self, encode):
        return b"".join(encode(record) + b"\n" for record in self.records)

    def save(self, encode=None):
        write(self.file, self.content(encode or encoded))
        return self


def encoded(value):
    return json.dumps(value, ensure_ascii=False).encode()


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    touch(file)


def touch(file):
    """Two writes within one tick of the file system's clock must not look like one."""
    os.utime(file, (START, START + next(_ticks)))


class Saved:
    """Reads the archives into the library, without building a search index."""

    def __init__(self, *folders, data=None):
        places = Folders(data, data / "config.toml", data) if data else Folders.from_environment()
        with History(load_config(places), folders or None) as history:
            ingest = Ingest(history.library, history.config, history.scope)
            self.sources_read = max((done for done, _ in ingest.run(ingest.pending())), default=0)
            self.sessions = {session.id: session for session in history.library.sessions(history.scope)}
            self.turns_of = {id: history.library.turns(session) for id, session in self.sessions.items()}
            diagnosis = diagnose(history)
        self.problems = [*history.config.problems, *ingest.discovery.problems, *diagnosis.problems]
        self.agents = {report.agent: report for report in diagnosis.agents}

    @property
    def session(self):
        (session,) = self.sessions.values()
        return session

    @property
    def turns(self):
        return self.turns_of[self.session.id]

    @property
    def calls(self):
        return [turn.call for turn in self.turns if turn.call]

    def said(self, session=None):
        """Each turn but the tool calls, as a line: `subagent/kind: text (rewound)`."""
        return [
            f"{'subagent/' * bool(turn.subagent)}{turn.role if turn.kind == 'message' else turn.kind}: {turn.text}"
            + " (rewound)" * turn.rewound
            for turn in (self.turns_of[session] if session else self.turns)
            if not turn.call
        ]


def touches_read(writer):
    """Hunks are not part of a saved turn, so these come straight from the reader."""
    reader = readers()[writer.agent]
    homes = [writer.file.parent] if reader.is_in_projects else reader.default_folders()
    sources = (source for home in homes for source in reader.discover(home, [writer.directory]))
    turns = (turn for source in sources for turn in reader.read(source, None).turns)
    return [touch for turn in turns if turn.call for touch in turn.call.touches]


def changes(touch):
    return [mark + line for hunk in touch.hunks for mark, line in hunk.lines() if mark != " "]


def patch(name, old, new):
    return f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"


def diff(old, new):
    return f"@@ -7 +7 @@\n-{old}\n+{new}\n"
