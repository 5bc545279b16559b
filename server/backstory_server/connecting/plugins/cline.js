let setting;

// Cline does not wait for the answer of a UserPromptSubmit script, so this is a plugin.
export default {
  name: "backstory",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    setting = context;
  },
  hooks: {
    async beforeRun({ snapshot }) {
      const last = snapshot.messages.at(-1);
      if (snapshot.parentAgentId || last?.role !== "user") return undefined;
      const prompt = last.content.map((part) => part.text ?? "").join("\n").replace(/<\/?user_input\b[^>]*>/g, "");
      return { appendContext: await recall(prompt, setting.session?.sessionId, setting.workspaceInfo?.rootPath) };
    },
  },
};
