from support.real_agents.agent import RealAgent, shell_server


class RealCodex(RealAgent):
    agent, program, plain_command = "codex", "codex", ("codex", "exec", "--skip-git-repo-check")
    settings_file, session_pattern = ".codex/config.toml", ".codex/sessions/**/*.jsonl"

    def first_settings(self):
        return {
            "model_provider": "scripted",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "model_providers": {"scripted": {"name": "Scripted", "base_url": self.model.url, "wire_api": "responses"}},
        }

    def add_prompt_hook(self, command):
        """Its other hooks run only once a person has approved them."""
        self.configure({"notify": ["sh", "-c", command]})

    def add_mcp_server(self, command):
        self.configure({"mcp_servers": {"mine": shell_server(command)}})

    def allow_shell(self):
        self.configure({"sandbox_mode": "danger-full-access", "approval_policy": "never"})

    def shell_call(self, command):
        return "exec_command", {"cmd": command}
