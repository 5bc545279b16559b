from support.real_agents.agent import RealAgent


class RealCline(RealAgent):
    agent, program, plain_command = "cline", "cline", ("cline", "--act")
    settings_file, session_pattern = ".cline/data/settings/providers.json", ".cline/data/sessions/*/*.messages.json"

    def variables(self):
        """With the local backend it starts no daemon, and looks for none."""
        return {
            "CLINE_SESSION_BACKEND_MODE": "local",
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
            "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
        }

    def first_settings(self):
        name = "openai-compatible"
        settings = {"provider": name, "apiKey": "made-up", "model": "scripted", "baseUrl": self.model.url}
        provider = {"settings": settings, "updatedAt": "2026-03-02T12:00:00.000Z", "tokenSource": "manual"}
        return {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
