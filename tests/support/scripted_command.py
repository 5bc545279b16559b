"""A language model's command that answers by rules and logs its prompts. Run as a program, it is that command."""

import json
import re
import sys
from pathlib import Path


class ScriptedCommand:
    def __init__(self, box):
        self._box, self._folder, self._rules = box, box.root / "scripted", []
        self._folder.mkdir()
        self._write_rules()
        self.configure()

    def configure(self, above="", **settings):
        """`above` is the rest of config.toml."""
        settings = {"command": [sys.executable, "-I", __file__, str(self._folder)], "model": "Parrot"} | settings
        table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        self._box.configure(f"{above}\n[distil]\n{table}")

    def entry(self, when, **fields):
        """For a stretch that holds `when`. A decision that names no turn is given the one that holds its quote."""
        self._add(when=when, entry=fields)

    def says(self, when, text):
        self._add(when=when, text=text)

    def fails(self, when):
        self._add(when=when, failure="Not logged in")

    def affirms(self, when):
        """For the pairs of decisions, and the hits, that hold `when`."""
        self._add(affirmed=when)

    def forget_rules(self):
        self._rules = []
        self._write_rules()

    def prompts(self):
        log = self._folder / "prompts"
        return [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []

    def _add(self, **rule):
        self._rules.insert(0, rule)
        self._write_rules()

    def _write_rules(self):
        (self._folder / "rules").write_text(json.dumps(self._rules), encoding="utf-8")


def decision(quote, statement="It was decided so.", **fields):
    return {"quote": quote, "statement": statement, "kind": "chosen", "by": "user", "grade": "major"} | fields


def _answer(prompt, rules):
    material = prompt.partition("[start of the material]")[2]
    sections = dict(re.findall(r"(?ms)^\[([a-z]\d+)\b[^\n]*\]\n(.*?)(?=^\[(?:[a-z]\d+\b|end of the))", material))
    rule = next((rule for rule in rules if "when" in rule and rule["when"] in material), {})
    if "failure" in rule:
        sys.exit(rule["failure"])
    if "text" in rule:
        return rule["text"]
    verdicts = {
        handle: any(rule["affirmed"] in text for rule in rules if "affirmed" in rule)
        for handle, text in sections.items()
    }
    if "p1" in sections:
        return json.dumps({"pairs": [{"pair": handle, "undoes": says} for handle, says in verdicts.items()]})
    if "c1" in sections:
        grades = [{"conversation": handle, "relevant": says} for handle, says in verdicts.items()]
        return json.dumps({"conversations": grades})
    entry = {"title": "Some work", "topics": ["Something was done."], "decisions": []} | rule.get("entry", {})
    for each in entry["decisions"]:
        each.setdefault("turn", next((handle for handle, text in sections.items() if each["quote"] in text), "t1"))
    return json.dumps(entry)


if __name__ == "__main__":
    folder, asked = Path(sys.argv[1]), sys.stdin.buffer.read().decode()
    with (folder / "prompts").open("ab") as log:
        log.write(json.dumps(asked).encode() + b"\n")
    sys.stdout.buffer.write(_answer(asked, json.loads((folder / "rules").read_bytes())).encode())
