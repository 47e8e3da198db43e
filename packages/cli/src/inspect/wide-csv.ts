import type { Timed } from "@emberlink/adapters/mcap";
import { usageError } from "../flags.js";
import { figure } from "../terminal/text.js";
import { cell, fieldsOf, type Sample, sampleCells } from "./telemetry-csv.js";

/** With the fixed columns, this fits the 1,024 of LibreOffice before 7.4. */
const MAX_FIELDS = 1000;
const FIXED_HEADINGS = ["time", "elapsed_s", "robot", "name", "age_ms", "backfill"];

/** A column's identity. Its heading cannot be that, because names and keys may have dots of their own. */
const keyOf = (name: string, path: readonly string[]): string => JSON.stringify([name, ...path]);

/** Collects the fields of a table that has a row for each sample, and a column for each field. */
export class WideColumns {
  /** By key, in the order of their first values. */
  readonly #columns = new Map<string, { readonly name: string; readonly path: readonly string[] }>();

  add({ name, value }: Sample): void {
    for (const [path] of fieldsOf(value)) this.#columns.set(keyOf(name, path), { name, path });
    if (this.#columns.size <= MAX_FIELDS) return;
    const fault = `--wide has room for ${figure(MAX_FIELDS)} fields, and ${JSON.stringify(name)} goes past that`;
    throw usageError(`${fault}; choose fewer with --name, or leave out --wide`);
  }

  /** `rows` takes only samples that were added. It fills that sample's own cells, and leaves the rest empty. */
  layOut(): { heading: string; rows(sample: Timed<Sample>, startedAt: Date): string } {
    const columns = [...this.#columns].sort(([, a], [, b]) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0));
    const places = new Map(columns.map(([key], place) => [key, place]));
    const headings = distinctCells(columns.map(([, { name, path }]) => [name, ...path].join(".")));
    return {
      heading: `${[...FIXED_HEADINGS, ...headings].join(",")}\r\n`,
      rows(sample, startedAt) {
        const cells = new Array<string>(columns.length).fill("");
        for (const [path, value] of fieldsOf(sample.value.value))
          cells[places.get(keyOf(sample.value.name, path))!] = cell(value);
        return `${sampleCells(sample, startedAt).join(",")},${cells.join(",")}\r\n`;
      },
    };
  }
}

/** Numbers a heading that would read as an earlier one. Case is ignored, as spreadsheets' tables and SQL do. */
function distinctCells(headings: readonly string[]): string[] {
  const taken = new Set(FIXED_HEADINGS.map(cell));
  return headings.map((heading) => {
    let text = cell(heading);
    for (let count = 2; taken.has(text.toLowerCase()); count++) text = cell(`${heading} (${count})`);
    taken.add(text.toLowerCase());
    return text;
  });
}
