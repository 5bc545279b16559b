"""The real agents that `make test-agents` installs. Each module but `agent` has one, and listing it is all it takes."""

from support.real_agents.aider import RealAider
from support.real_agents.claude_code import RealClaudeCode
from support.real_agents.cline import RealCline
from support.real_agents.codex import RealCodex
from support.real_agents.copilot import RealCopilot
from support.real_agents.gemini import RealGemini
from support.real_agents.opencode import RealOpenCode
from support.real_agents.pi import RealPi
from support.real_agents.qwen import RealQwen

REAL_AGENTS = [
    RealAider,
    RealClaudeCode,
    RealCline,
    RealCodex,
    RealCopilot,
    RealGemini,
    RealOpenCode,
    RealPi,
    RealQwen,
]
