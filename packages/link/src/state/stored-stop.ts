import type { RecordFolder } from "./record-folder.js";

const RECORD = /^stop-(\d{1,15})-([0-9a-f]{16})$/;

/** The stop that holds for one key. All of it is in a record's name, so a power cut cannot leave half a stop. */
export class StoredStop {
  /** The stops of the keys that this one replaces. They are kept the same, so that an end that goes back still has it. */
  copies: readonly StoredStop[] = [];
  readonly #folder: RecordFolder;
  /** The stop that holds comes last. Those before it stay until it is safely stored. */
  #records: { readonly name: string; readonly serial: number; readonly id: string }[];
  #nextSerial: number;

  constructor(folder: RecordFolder) {
    this.#folder = folder;
    this.#records = folder.found
      .flatMap((name) => {
        const [, serial, id] = RECORD.exec(name) ?? [];
        return id === undefined ? [] : { name, serial: Number(serial), id };
      })
      .sort((a, b) => a.serial - b.serial);
    this.#nextSerial = (this.#records.at(-1)?.serial ?? -1) + 1;
  }

  get id(): string | undefined {
    return this.#records.at(-1)?.id;
  }

  /** `undefined` says that no stop holds. */
  save(id: string | undefined): void {
    for (const copy of this.copies) copy.save(id);
    if (id === this.id) return;
    if (id === undefined) {
      this.#dropBefore(this.#nextSerial);
      return;
    }
    // While writes fail, stops would pile up. The first may be on the disk, and the rest are of no use.
    if (this.#folder.error) for (const { name } of this.#records.splice(1)) this.#folder.delete(name);
    const serial = this.#nextSerial++;
    const name = `stop-${serial}-${id}`;
    this.#records.push({ name, serial, id });
    this.#folder.set(name, undefined, () => this.#dropBefore(serial));
  }

  /** Call this once `other` has the stop. Returns a function that deletes it here, to be called once it is stored there. */
  yieldTo(other: StoredStop): () => void {
    if (other.copies.includes(this)) return () => {};
    const records = this.#records.splice(0);
    return () => {
      for (const { name } of records) this.#folder.delete(name);
    };
  }

  #dropBefore(end: number): void {
    for (const { name, serial } of this.#records) if (serial < end) this.#folder.delete(name);
    this.#records = this.#records.filter(({ serial }) => serial >= end);
  }
}
