"""An agent's terminal interface in a pty, read as the user sees it."""

import os
import re
import signal
import time
from contextlib import suppress

import pexpect
import pyte

ENTER, ESCAPE, DOWN, TAB = "\r", "\x1b", "\x1b[B", "\t"
_ROWS, _COLUMNS = 60, 160
_PATIENCE_SECONDS, _REPEAT_SECONDS = 180, 10
# pyte misreads the sequences with which programs ask for newer keyboard protocols.
_UNKNOWN_SEQUENCE = re.compile(r"\x1b\[[<>=][\d;?]*[a-z]|\x1b\[\?(?:u|\d+n)|\x1b[P_].*?\x1b\\")


class Terminal:
    def __init__(self, command, directory):
        self._child = pexpect.spawn(
            command[0],
            list(command[1:]),
            cwd=directory,
            env=os.environ | {"TERM": "xterm-256color"},
            dimensions=(_ROWS, _COLUMNS),
            encoding="utf-8",
            codec_errors="replace",
        )
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        self._screen.write_process_input = self._child.send
        self._stream = pyte.Stream(self._screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display)

    def wait_for(self, awaited):
        """`awaited` is a text on the screen, or a function. The deadline only keeps a broken test from hanging."""
        has_come = awaited if callable(awaited) else lambda: awaited in self.text
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not has_come():
            is_open = self._read()
            assert (is_open and time.monotonic() < deadline) or has_come(), f"no {awaited!r} in:\n{self.text}"

    def press(self, keys):
        self._child.send(keys)

    def submit(self, text):
        """Enter that comes with the text would be taken for part of a paste."""
        before = self.text.count(text)
        self.press(text)
        self.wait_for(lambda: self.text.count(text) > before)
        self._read(0.3)
        self.press(ENTER)

    def answer(self, dialog, keys, repeat_seconds=_REPEAT_SECONDS):
        """A dialog may be drawn before it listens, so the keys are pressed until it is gone."""
        self.wait_for(dialog)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while dialog in self.text:
            assert time.monotonic() < deadline, f"{dialog!r} stays in:\n{self.text}"
            self.press(keys)
            again = time.monotonic() + repeat_seconds
            self.wait_for(lambda again=again: dialog not in self.text or time.monotonic() > again)

    def wait_for_exit(self):
        self.wait_for(lambda: not self._child.isalive())

    def _read(self, seconds=0.05):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            try:
                self._stream.feed(_UNKNOWN_SEQUENCE.sub("", self._child.read_nonblocking(1 << 16, left)))
            except pexpect.TIMEOUT:
                break
            except pexpect.EOF:
                time.sleep(left)
                return False
        return True
