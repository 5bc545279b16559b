from datetime import UTC, datetime
from pathlib import Path

from backstory.sources import readers
from support.agents.writer import Writer, write
from support.sandbox import START


class Aider(Writer):
    """Its records are pieces of Markdown. Sessions of other names begin at other times, and share the file."""

    agent, layout = "aider", "markdown"

    def begin(self):
        self.file = Path(self.directory, ".aider.chat.history.md")
        started = datetime.fromtimestamp(START + int(self.session[-1]), UTC)
        self.records.append(f"\n# aider chat started at {started:%Y-%m-%d %H:%M:%S}\n\n")
        self.note("/usr/bin/aider", "Aider v0.86.2", "Model: scripted with diff edit format")

    @property
    def saved_id(self):
        reader = readers()[self.agent]
        sources = reader.discover(self.file.parent, [])
        return reader.read(next(each for each in sources if self.records[0][-21:-2] in each.name), None).session

    def note(self, *notes):
        self.records += [f"> {note}  \n" for note in notes]
        return self

    def command(self, text):
        self.records.append("\n" + "".join(f"#### {line}  \n" for line in text.split("\n")))
        return self

    def user(self, text):
        """A prompt that gets no reply gets a note on why."""
        if self.records[-1].startswith("\n#### ") and not self.records[-1].startswith("\n#### /"):
            self.note("^C again to exit")
        self.command(text)

    def say(self, text):
        self.records.append(f"\n<think>\nhidden\n</think>\n\n{text}\n\n")
        return self.note("Tokens: 2.4k sent, 78 received.")

    def read(self, name):
        self.note(name, "Add file to the chat? (Y)es/(N)o [Yes]: y", f"Added {name} to the chat")

    def edit(self, name, old, new, outcome="applied"):
        notes = {
            "applied": f"Applied edit to {name}",
            "failed": "The LLM did not conform to the edit format.",
            "rejected": f"Skipping edits to {name}",
        }
        self.say(search_and_replace(name, old, new)).note(notes[outcome])

    def shell(self, command, output):
        """Only its own commits are recorded."""
        self.note("Commit " + output.partition(" ")[2].replace("]", "", 1))

    def content(self, encode):
        return "".join(self.records).encode()

    def save(self, encode=None):
        """In place of the session of the same name, if the file has one."""
        before = self.file.read_bytes() if self.file.exists() else b""
        header = b"\n# aider chat started at "
        sessions = {text[:19]: header + text for text in before.split(header)[1:]}
        content = self.content(None)
        write(self.file, b"".join((sessions | {content[len(header) :][:19]: content}).values()))
        return self


def search_and_replace(name, old, new):
    return f"{name}\n```python\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```"
