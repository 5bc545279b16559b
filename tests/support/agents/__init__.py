"""Writers of every format that Backstory reads. A new reader joins the conformance suite by being listed here."""

from support.agents.aider import Aider
from support.agents.claude_code import ClaudeCode
from support.agents.cline import Cline, ClineTask
from support.agents.codex import Codex, CodexCompressed, CodexOldest, CodexPaginated
from support.agents.copilot import CopilotCli, VsCodeEvents
from support.agents.cursor import CursorCli, CursorEditor, CursorTranscript
from support.agents.gemini import Gemini, GeminiJson
from support.agents.opencode import OpenCode, OpenCode2, OpenCodeJson
from support.agents.pi import Pi
from support.agents.qwen import Qwen
from support.agents.vscode import VsCodeJson, VsCodeLog

FORMATS = [
    ClaudeCode,
    Cline,
    ClineTask,
    Codex,
    CodexPaginated,
    CodexOldest,
    CodexCompressed,
    CopilotCli,
    CursorTranscript,
    CursorEditor,
    CursorCli,
    Gemini,
    GeminiJson,
    Qwen,
    OpenCode,
    OpenCode2,
    OpenCodeJson,
    Pi,
    VsCodeJson,
    VsCodeLog,
    VsCodeEvents,
    Aider,
]
