import type { RecordedEvent, Recording, Timed } from "@emberlink/adapters/mcap";
import { usageError } from "../flags.js";
import { choices, MAX_CHOICES } from "../terminal/text.js";
import { CSV_HEADING, csvRows, isSample, type Sample } from "./telemetry-csv.js";
import { WideColumns } from "./wide-csv.js";

export interface CsvFlags {
  readonly name?: readonly string[];
  readonly robot?: readonly string[];
  readonly wide?: boolean;
}

export interface CsvTable {
  readonly heading: string;
  rows(event: Timed<RecordedEvent>): string;
}

/** The names or the robots that a flag chooses, which is all of them if it was not given. */
class Selection {
  readonly #wanted: ReadonlySet<string> | undefined;
  readonly #missing: Set<string>;
  /** Enough of those that the recording has to fill an error's list. */
  readonly #seen = new Set<string>();

  constructor(wanted: readonly string[] | undefined) {
    this.#wanted = wanted && new Set(wanted);
    this.#missing = new Set(wanted);
  }

  has(name: string): boolean {
    return this.#wanted?.has(name) ?? true;
  }

  note(name: string): void {
    this.#missing.delete(name);
    if (this.#seen.size <= MAX_CHOICES) this.#seen.add(name);
  }

  /** Throws if one that is wanted was never noted. `lack` leads up to its name. */
  check(lack: string): void {
    if (this.#missing.size === 0) return;
    const remedy = this.#seen.size === 0 ? "it has no telemetry at all" : `choose from ${choices(this.#seen)}`;
    throw usageError(`${lack} ${choices(this.#missing)}; ${remedy}`);
  }
}

export function isDefaultTable({ name, robot, wide }: CsvFlags): boolean {
  return !name && !robot && !wide;
}

/** For any table but the default, this reads every event, to check the choices and to find the columns. */
export function csvTable(recording: Recording, flags: CsvFlags, onProgress?: (share: number) => void): CsvTable {
  const [robots, names] = [new Selection(flags.robot), new Selection(flags.name)];
  const isChosen = (event: RecordedEvent): event is Sample =>
    isSample(event) && robots.has(event.robot) && names.has(event.name);
  const columns = flags.wide ? new WideColumns() : undefined;
  for (const { value: event } of isDefaultTable(flags) ? [] : recording.events(-1, onProgress)) {
    if (!isSample(event)) continue;
    robots.note(event.robot);
    if (robots.has(event.robot)) names.note(event.name);
    if (isChosen(event)) columns?.add(event);
  }
  robots.check("the recording has no telemetry from the robot");
  names.check(`the recording has no telemetry${flags.robot ? ` from ${choices(flags.robot)}` : ""} named`);

  const { heading, rows } = columns?.layOut() ?? { heading: CSV_HEADING, rows: csvRows };
  return {
    heading,
    rows: ({ atMs, value }) => (isChosen(value) ? rows({ atMs, value }, recording.opening!.startedAt) : ""),
  };
}
