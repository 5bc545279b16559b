from support.real_agents.agent import RealAgent, shell_server


class RealGemini(RealAgent):
    agent, program, plain_command = "gemini-cli", "gemini", ("gemini", "--skip-trust")
    settings_file, session_pattern = ".gemini/settings.json", ".gemini/tmp/*/chats/*.jsonl"
    prompt_event = "BeforeAgent"

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.model.origin, "GEMINI_API_KEY": "made-up"}

    def first_settings(self):
        return {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            # With no model named, it first asks another one which to take.
            "model": {"name": "gemini-2.5-pro"},
        }

    def add_mcp_server(self, command):
        self.configure({"mcpServers": {"mine": shell_server(command)}})

    def allow_shell(self):
        self.configure({"tools": {"core": ["run_shell_command", "read_file"], "allowed": ["run_shell_command"]}})

    def shell_call(self, command):
        return "run_shell_command", {"command": command}
