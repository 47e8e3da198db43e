import { Command } from "commander";

export function demoCommand(): Command {
  return new Command("demo")
    .description("run both ends here, with a thermal walkthrough crossing an emulated radio")
    .option("--link <LINK>", "good, weak, deep, blackout, fade, or a preset or trace file", "deep")
    .option("--seconds <N>", "how long to run", "40")
    .option("--codec <NAME>", "as for send")
    .option("--ladder <NAME>", "as for send")
    .addHelpText("after", "\nExample:\n  emberlink demo --link blackout")
    .action(async (flags: object) => (await import("../demo/run-demo.js")).runDemo(flags));
}
