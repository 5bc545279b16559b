from support.real_agents.agent import RealAgent

_TURNED_OFF = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")


class RealOpenCode(RealAgent):
    agent, program, plain_command = "opencode", "opencode", ("opencode", "run")
    settings_file, session_pattern = ".config/opencode/opencode.json", ".local/share/opencode/opencode*.db"

    def variables(self):
        return {f"OPENCODE_DISABLE_{feature}": "true" for feature in _TURNED_OFF} | {"npm_config_offline": "true"}

    def first_settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "made-up"},
            "models": {"scripted": {}},
        }
        return {"model": "scripted/scripted", "enabled_providers": ["scripted"], "provider": {"scripted": provider}}
