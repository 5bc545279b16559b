from support.real_agents.agent import RealAgent, shell_server


class RealQwen(RealAgent):
    agent, program, plain_command = "qwen-code", "qwen", ("qwen",)
    settings_file, session_pattern = ".qwen/settings.json", ".qwen/projects/*/chats/*.jsonl"
    prompt_event = "UserPromptSubmit"

    def variables(self):
        return {"OPENAI_BASE_URL": self.model.url, "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "scripted"}

    def first_settings(self):
        return {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            # Each of these has the model asked again after an exchange.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "ui": {"enableFollowupSuggestions": False},
        }

    def add_mcp_server(self, command):
        self.configure({"mcpServers": {"mine": shell_server(command)}})
