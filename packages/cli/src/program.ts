import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { COMMANDS } from "./commands/index.js";
import { hideAddressesIn } from "./hide-addresses.js";
import { printable } from "./terminal/text.js";

const EXIT = { success: 0, failure: 1, usage: 2 } as const;

/** Returns the exit code. */
export async function runProgram(args: readonly string[]): Promise<number> {
  const { version } = createRequire(import.meta.url)("../../../package.json") as { version: string };
  const program = new Command("emberlink")
    .description("A robot-to-operator link that keeps the picture fresh on a bad radio, and shows its true age.")
    .version(version)
    .addHelpText("after", "\nTo see it work:\n  emberlink demo")
    .configureOutput({
      outputError: (text, write) => write(hideAddressesIn(text, args).split("\n").map(printable).join("\n")),
    })
    .exitOverride();
  let code: number = EXIT.success;
  const fail = (): void => {
    code = EXIT.failure;
  };
  for (const [name, { description, load }] of Object.entries(COMMANDS)) {
    // A command that the arguments do not name is needed only for its line in the help.
    const command = args.includes(name) ? await load(fail) : new Command(name);
    for (const each of [command, ...command.commands]) each.copyInheritedSettings(program);
    program.addCommand(command.description(description));
  }

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.usage;
    const { EmberlinkError } = await import("@emberlink/protocol");
    if (!(error instanceof EmberlinkError)) throw error;
    const { writeToStderr } = await import("./terminal/stderr.js");
    // The write is not awaited, because the terminal may be suspended.
    void writeToStderr(`emberlink: ${printable(error.message)}\n`);
    return error.code === "bad_option" ? EXIT.usage : EXIT.failure;
  }
}
