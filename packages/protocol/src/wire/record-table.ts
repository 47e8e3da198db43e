import type { ByteReader } from "./bytes.js";
import type { Format, WireRecord } from "./format.js";

/** The record formats that an end knows, by type and by code. */
export class RecordTable {
  readonly #byType = new Map<string, Format<object>>();
  readonly #typeByCode = new Map<number, string>();

  /** Each of `sets` is the `Formats` of one channel or layer. It throws if two formats share a type or a code. */
  constructor(...sets: readonly Readonly<Record<string, Format<object>>>[]) {
    for (const [type, format] of sets.flatMap((set) => Object.entries(set))) {
      if (this.#byType.has(type)) throw new Error(`two formats have the type ${type}`);
      this.#byType.set(type, format);
      const { code, range } = format;
      for (let each = code; each < code + (range?.count ?? 1); each++) {
        if (this.#typeByCode.has(each)) throw new Error(`${type} and ${this.#typeByCode.get(each)} share code ${each}`);
        this.#typeByCode.set(each, type);
      }
    }
  }

  formatOf(type: string): Format<object> {
    return this.#byType.get(type)!;
  }

  /** Returns `undefined` for an unknown code. Throws a `MalformedError` if the body breaks its format. */
  read(code: number, body: ByteReader): WireRecord | undefined {
    const type = this.#typeByCode.get(code);
    if (type === undefined) return undefined;
    const format = this.formatOf(type);
    return Object.assign(format.read(body, code - format.code), { type });
  }
}
