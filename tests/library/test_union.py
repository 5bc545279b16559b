"""Backups and imports among three libraries, in any order, give each the union."""

import tempfile
from contextlib import ExitStack
from itertools import count, permutations
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.config.folders import Folders
from backstory.config.settings import Config
from backstory.domain import Action, FileTouch, Hunk, Kind, Outcome, Role, ToolCall, Turn
from backstory.domain.decisions import Decider, Decision, Mark, Verdict
from backstory.history import History
from backstory.library.erasure import forgetting
from backstory.library.marks import marks_of, save_mark
from backstory.library.places import Visit
from backstory.library.writing import saving
from backstory.library.writing.merging import record_of
from backstory.sources.reader import Reading
from backstory.transfer.backup import back_up
from backstory.transfer.export import export
from backstory.transfer.importing import import_from

FOLDER = "/srv/shop"
LIBRARY, SESSION = st.integers(0, 2), st.sampled_from("abc")
STEP = st.one_of(
    st.tuples(st.just("save"), LIBRARY, SESSION, st.sets(st.integers(0, 6), min_size=1), st.booleans()),
    st.tuples(st.just("save"), LIBRARY, SESSION, st.integers(1, 7).map(range), st.booleans()),
    st.tuples(st.just("mark"), LIBRARY, SESSION, st.sampled_from(Mark)),
    st.tuples(st.just("forget"), LIBRARY, SESSION),
    st.tuples(st.sampled_from(["backup", "export"]), LIBRARY, LIBRARY),
)


def turn(session, number, is_finished):
    id, time = f"{session}{number}", 1000.0 + number
    if number % 3 == 2:
        touch = FileTouch(f"{FOLDER}/{id}.py", Action.CREATE, (Hunk("+", f"value = {number}"),))
        call = ToolCall("Write", Outcome.APPLIED if is_finished else Outcome.UNKNOWN, (touch,))
        return Turn(id, Role.ASSISTANT, Kind.TOOL, f"{id}.py", time, call=call)
    if number % 3 == 1:
        return Turn(id, Role.ASSISTANT, Kind.MESSAGE, "A reply" + " that was finished" * is_finished, time)
    return Turn(id, Role.USER, Kind.MESSAGE, f"Request number {number}", time)


class World:
    """The libraries, beside a model of all that was ever done to any of them."""

    def __init__(self, root, stack):
        homes = [root / str(number) for number in range(3)]
        self.histories = [stack.enter_context(History(Config(Folders(h, h / "none", h)), None)) for h in homes]
        self.turns, self.marks, self.forgotten = {}, {}, set()
        self._paths = (root / f"handed-{number}" for number in count())

    def save(self, library, id, numbers, is_finished):
        library = self.histories[library].library
        saved = library.turns(library.session(id)) if library.session(id) else []
        # A source only grows, though each machine may have gone its own way.
        numbers = [number for number in sorted(numbers) if not saved or 1000 + number >= saved[-1].time]
        if forgetting.is_forgotten(library, id) or not numbers:
            return
        turns = tuple(turn(id, number, is_finished) for number in numbers)
        with library.writing():
            library.places.record(id, [Visit(FOLDER, "main")])
            saving.save(
                library, "codex", Reading(session=id, turns=turns, visits=((FOLDER, "main"),), from_start=False), 0
            )
        for number in numbers:
            self.turns[id, number] = self.turns.get((id, number), False) or is_finished

    def mark(self, library, id, mark):
        library = self.histories[library].library
        if library.session(id):
            save_mark(library, Decision(id, f"{id}0", "Request", "hash", 0, Verdict.CHOSEN, Decider.USER, 0, 1), mark)
            (saved,) = marks_of(library, library.session(id))
            self.marks[id] = max(self.marks.get(id, (0,)), (saved.time, mark))

    def forget(self, library, id):
        library = self.histories[library].library
        if session := library.session(id):
            forgetting.forget(library, [session])
            self.forgotten.add(id)

    def backup(self, giver, taker):
        back_up(self.histories[giver], path := next(self._paths))
        assert import_from(self.histories[taker], path, lambda _: None, lambda _: True).problems == []

    def export(self, giver, taker):
        if export(self.histories[giver], path := next(self._paths)) or any(path.glob("*.jsonl")):
            assert import_from(self.histories[taker], path, lambda _: None, lambda _: True).problems == []

    def union(self):
        ids = {id for id, _ in self.turns} - self.forgotten
        turns = {id: [turn(id, n, done) for (of, n), done in sorted(self.turns.items()) if of == id] for id in ids}
        return {id: (turns[id], [self.marks[id][1]] if id in self.marks else []) for id in ids}, self.forgotten

    def content(self, number):
        library = self.histories[number].library
        records = [record_of(library, session) for session in library.every_session()]
        held = {each.session.id: (list(each.turns), [saved.mark for saved in each.marks]) for each in records}
        return held, forgetting.forgettings(library).sessions


@settings(max_examples=30)
@given(
    st.lists(STEP, min_size=8, max_size=16),
    st.permutations(list(permutations(range(3), 2))),
    st.lists(st.sampled_from(["backup", "export"]), min_size=6, max_size=6),
)
def test_any_order_gives_the_union(steps, pairs, ways):
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        world = World(Path(root), stack)
        for name, *arguments in [*steps, *((way, *pair) for way, pair in zip(ways, pairs, strict=True))]:
            getattr(world, name)(*arguments)
        assert [world.content(number) for number in range(3)] == [world.union()] * 3
        rows = [
            [(s.id, s.title, s.started, s.updated, s.turn_count) for s in history.library.sessions(history.scope)]
            for history in world.histories
        ]
        assert rows[0] == rows[1] == rows[2]
