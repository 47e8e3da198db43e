import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { demoCommand } from "./commands/demo.js";
import { doctorCommand } from "./commands/doctor.js";
import { inspectCommand } from "./commands/inspect.js";
import { keygenCommand } from "./commands/keygen.js";
import { recvCommand } from "./commands/recv.js";
import { relayCommand } from "./commands/relay.js";
import { replayCommand } from "./commands/replay.js";
import { sendCommand } from "./commands/send.js";
import { simulateCommand } from "./commands/simulate.js";
import { tokenCommand } from "./commands/token.js";
import { hideAddressesIn } from "./hide-addresses.js";
import { printable } from "./terminal/text.js";

const EXIT = { success: 0, failure: 1, usage: 2 } as const;

/** Gives the exit code. Each command loads its own code when it runs, so that none pays for another's. */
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
  for (const command of [
    keygenCommand(),
    sendCommand(),
    recvCommand(),
    relayCommand(),
    tokenCommand(),
    doctorCommand(fail),
    inspectCommand(),
    replayCommand(),
    demoCommand(),
    simulateCommand(fail),
  ]) {
    program.addCommand(command.copyInheritedSettings(program));
  }

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.usage;
    const { EmberlinkError } = await import("@emberlink/protocol");
    if (!(error instanceof EmberlinkError)) throw error;
    const { writeToStderr } = await import("./terminal/stderr.js");
    // It is not waited for, since the terminal may be suspended.
    void writeToStderr(`emberlink: ${printable(error.message)}\n`);
    return error.code === "bad_option" ? EXIT.usage : EXIT.failure;
  }
}
