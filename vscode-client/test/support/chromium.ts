import which from "which";

/** Also the global set-up, so that a missing browser is reported once and first. */
export default async function findChromium(): Promise<string> {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ["chromium", "chromium-browser", "google-chrome"];
  for (const name of names) {
    const program = await which(name, { nothrow: true });
    if (program) return program;
  }
  throw new Error(
    `The editor tests need Chromium (tried ${names.join(", ")}). Install it, or set CHROMIUM to its path.`,
  );
}
