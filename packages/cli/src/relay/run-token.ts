import { mkdir, realpath } from "node:fs/promises";
import { join, parse } from "node:path";
import { readKey, readKeys, readTokens, writeToken } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { usageError } from "../flags.js";
import { isFolder } from "../lifecycle/key-reload.js";
import { printable } from "../terminal/text.js";

export async function runToken(keyPath: string, tokenPath: string): Promise<void> {
  if (tokenPath === "-")
    throw usageError("a token is never written to standard output; name a file, such as robot.token");
  if (isFolder(keyPath)) return writeFolder(keyPath, tokenPath);
  const path = isFolder(tokenPath) ? join(tokenPath, `${parse(keyPath).name}.token`) : tokenPath;
  const wrote = await writeToken(path, await readKey(keyPath));
  say(`${wrote ? `Wrote ${path}` : `${path} holds that token already`}. Copy it to the relay, and not the key.`);
}

async function writeFolder(keyFolder: string, tokenFolder: string): Promise<void> {
  const keys = await readKeys(keyFolder, { onSkip: (reason) => say(`Left out: ${reason}`) });
  if (keys.size === 0)
    throw new EmberlinkError("bad_key", `there is no key in ${keyFolder}; make one with "emberlink keygen FILE"`);
  await mkdir(tokenFolder, { recursive: true }).catch((cause: Error) => {
    throw new EmberlinkError("open_failed", `cannot make the folder ${tokenFolder}: ${cause.message}`, { cause });
  });
  if ((await realpath(keyFolder)) === (await realpath(tokenFolder)))
    throw usageError("tokens need a folder of their own, since the relay must not get the keys");

  let written = 0;
  for (const [name, key] of keys) if (await writeToken(join(tokenFolder, `${name}.token`), key)) written += 1;
  const orphans = [...(await readTokens(tokenFolder, () => {})).keys()].filter(
    (name) => !keys.has(name) && !name.endsWith("/old"),
  );
  if (orphans.length > 0) say(`These have a token but no key in ${keyFolder}: ${orphans.join(", ")}.`);
  say(`${tokenFolder} holds the token of each key, ${written} of them new. Copy it to the relay, and not the keys.`);
}

function say(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}
