import json

from support.real_agents.agent import RealAgent


class RealPi(RealAgent):
    agent, program, plain_command = "pi", "pi", ("pi", "--print")
    settings_file, session_pattern = ".pi/agent/settings.json", ".pi/agent/sessions/*/*.jsonl"

    def __init__(self, box, model, monkeypatch):
        super().__init__(box, model, monkeypatch)
        provider = {"baseUrl": model.url, "api": "openai-completions", "apiKey": "x", "models": [{"id": "scripted"}]}
        (box.home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"scripted": provider}}))

    def variables(self):
        return {"PI_OFFLINE": "1"}

    def first_settings(self):
        return {"defaultProvider": "scripted", "defaultModel": "scripted"}
