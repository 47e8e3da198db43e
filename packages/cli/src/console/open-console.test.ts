import { fstatSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFile } from "../../../link/src/sources/testing/files.js";
import { openConsole } from "./open-console.js";

const TOKEN = "t".repeat(32);

vi.mock("@emberlink/link/console", async (original) => ({
  ...(await original<object>()),
  serveConsole: async ({ token }: { token: string }) => ({ url: `http://127.0.0.1:8600/#token=${token}` }),
}));

async function logOf(journalStream: string, tokenFile: string): Promise<string> {
  vi.stubEnv("JOURNAL_STREAM", journalStream);
  onTestFinished(() => void vi.unstubAllEnvs());
  const lines: string[] = [];
  await openConsole({ listen: { host: "0.0.0.0", port: 8600 }, tokenFile } as never, (line) => lines.push(line));
  return lines.join("\n");
}

test("the journal is told where the token is, and anything else is told the token", async () => {
  const [{ dev, ino }, file] = [fstatSync(2), scratchFile("token", TOKEN)];
  const journal = await logOf(`${dev}:${ino}`, file);
  expect(journal).toContain(`#token= and the text of ${file}`);
  expect(journal).not.toContain(TOKEN);
  expect(await logOf(`${dev}:${ino + 1}`, file)).toContain(`#token=${TOKEN}`);
});
