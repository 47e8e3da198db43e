import { Command } from "commander";

const EXAMPLES = `
Examples:
  emberlink inspect run.mcap
  emberlink inspect run.mcap --json | jq '.robots[].outages'
  emberlink inspect run.mcap --csv telemetry.csv
  emberlink inspect run.mcap --csv gps.csv --name gps --name battery --wide`;

const collect = (entry: string, earlier: string[] = []): string[] => [...earlier, entry];

export function inspectCommand(): Command {
  return new Command("inspect")
    .argument("<FILE>", "a recording from recv --record, whole or cut short")
    .option("--json", "print the summary as JSON, in place of tables")
    .option("--csv <FILE>", "also write the telemetry to this new file; - for standard output, in place of the summary")
    .option("--name <NAME>", "with --csv, write only the telemetry of this name; may be repeated", collect)
    .option("--robot <ROBOT>", "with --csv, write only this robot's telemetry; may be repeated", collect)
    .option("--wide", "with --csv, write a row for each sample and a column for each field")
    .addHelpText("after", EXAMPLES)
    .action(async (path: string, flags: object) => (await import("../inspect/run-inspect.js")).runInspect(path, flags));
}
