import json

from support.real_agents.agent import RealAgent, shell_server


class RealClaudeCode(RealAgent):
    agent, program, plain_command = "claude-code", "claude", ("claude", "--print")
    settings_file, session_pattern = ".claude/settings.json", ".claude/projects/*/*.jsonl"
    prompt_event = "UserPromptSubmit"

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.origin,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def add_mcp_server(self, command):
        (self.box.home / ".claude.json").write_text(json.dumps({"mcpServers": {"mine": shell_server(command)}}))

    def allow_shell(self):
        self.configure({"permissions": {"allow": ["Bash"], "additionalDirectories": [str(self.box.root)]}})

    def shell_call(self, command):
        return "Bash", {"command": command}
