import { EmberlinkError } from "@emberlink/protocol";
import { Command, Option } from "commander";
import { printable } from "../terminal/text.js";

interface Flags {
  readonly change?: boolean;
  readonly finish?: boolean;
}

const EXAMPLES = `
Examples:
  emberlink keygen robot.key
  emberlink keygen --change robot.key`;

export function keygenCommand(): Command {
  return new Command("keygen")
    .argument("<FILE>", "where to write it; an existing file is changed only by --change or --finish")
    .addOption(
      new Option("--change", "put a new key in FILE, and keep the old one there until the robot has changed over"),
    )
    .addOption(new Option("--finish", "remove the old key from FILE").conflicts("change"))
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, flags: Flags) => {
      if (path === "-") {
        throw new EmberlinkError(
          "bad_option",
          "a key is never written to standard output; name a file, such as robot.key",
        );
      }
      process.stderr.write(`${printable(await writeKey(path, flags))}\n`);
    });
}

/** Returns what to tell the user. */
async function writeKey(path: string, { change, finish }: Flags): Promise<string> {
  const { createKey, finishKeyChange, startKeyChange } = await import("@emberlink/link");
  if (finish) {
    const removed = await finishKeyChange(path);
    return removed ? `Removed the old key from ${path}. SIGHUP applies that.` : `${path} holds no old key.`;
  }
  if (change) {
    await startKeyChange(path);
    return `${path} now holds a new key and the old one. Give it to recv first and then to the robot, each with SIGHUP. A relay needs its token before either.`;
  }
  await createKey(path);
  return `Wrote ${path}. Copy it to both ends, and keep it secret.`;
}
