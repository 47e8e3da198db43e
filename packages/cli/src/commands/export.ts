import { Command } from "commander";

const EXAMPLES = `
Examples:
  emberlink export run.mcap --video run.mp4
  emberlink export run.mcap --video clip.mp4 --robot rover --stream front --from 1:30 --to 2:00 --show-time --show-age`;

export function exportCommand(): Command {
  return new Command("export")
    .argument("<FILE>", "a recording from recv --record, whole or cut short")
    .requiredOption("--video <FILE>", "the new .mp4 file to write; it needs ffmpeg with libx264")
    .option("--robot <ROBOT>", "the robot, if several have pictures")
    .option("--stream <NAME>", "the stream (default: the robot's first)")
    .option(
      "--from <TIME>",
      "where to start: 90, 1:30 or 0:01:30.5 into the run, or a time such as 2030-01-02T03:04:05Z",
    )
    .option("--to <TIME>", "where to end, in the same forms (default: the run's end)")
    .option("--show-time", "draw the receiver's wall-clock time, in UTC")
    .option("--show-age", "draw the picture's age")
    .option("--replace", "replace a file of that name")
    .addHelpText("after", EXAMPLES)
    .action(async (path, flags) => (await import("../export/run-export.js")).runExport(path, flags));
}
