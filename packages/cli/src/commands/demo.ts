import { consoleTransportSettings } from "@emberlink/config";
import { Command } from "commander";
import { TRANSPORT_FLAGS } from "../console/transport-flags.js";
import { addSettingFlags } from "../flags.js";

export function demoCommand(): Command {
  const command = new Command("demo")
    .option("--link <LINK>", "good, weak, deep, blackout, fade, two-weak, handover, or a preset or trace file", "deep")
    .option("--terminal", "draw the picture here, and serve no page")
    .option("--console <HOST:PORT>", "where to serve the page (default: a free port on 127.0.0.1)")
    .option("--seconds <N>", "how long to run (from 1 to 3600; default: 3600, or 40 with --terminal)")
    .option("--codec <NAME>", "ember, raw or webp, as for send")
    .option("--ladder <NAME>", "as for send");
  addSettingFlags(command.optionsGroup("The console's HTTPS and proxy:"), consoleTransportSettings, TRANSPORT_FLAGS);
  return command
    .addHelpText("after", "\nExamples:\n  emberlink demo\n  emberlink demo --terminal --link blackout")
    .action(async (flags: object) => (await import("../demo/run-demo.js")).runDemo(flags));
}
