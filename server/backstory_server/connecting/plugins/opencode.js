export const Backstory = async ({ directory }) => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const text = typed.length && (await recall(typed.map((part) => part.text).join("\n"), sessionID, directory));
    if (text) {
      // Parts are ordered by their ids.
      const id = `${parts.at(-1).id}b`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
  },
});
