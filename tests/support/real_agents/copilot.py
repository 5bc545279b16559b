from support.real_agents.agent import RealAgent


class RealCopilot(RealAgent):
    agent, program, plain_command = "copilot-cli", "copilot", ("copilot", "--silent", "--allow-all-tools")
    settings_file, session_pattern = ".copilot/settings.json", ".copilot/session-state/*/events.jsonl"

    def variables(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_MODEL": "scripted",
            # Or it unpacks itself into every sandbox.
            "COPILOT_PKG_CACHE_HOME": str(self.box.root.parent / "copilot-unpacked"),
        }
