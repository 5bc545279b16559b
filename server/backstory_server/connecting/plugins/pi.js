export default function (pi) {
  pi.on("before_agent_start", async ({ prompt }, { cwd, sessionManager }) => {
    const content = prompt && (await recall(prompt, sessionManager.getSessionId(), cwd));
    return content ? { message: { customType: "backstory", content, display: false } } : undefined;
  });
}
