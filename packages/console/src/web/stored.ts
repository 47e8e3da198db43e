/** A value that outlasts a reload, where the browser allows that: for this tab ("session") or for all ("local"). */
export class Stored<Value> {
  readonly #area: "localStorage" | "sessionStorage";
  readonly #key: string;
  #value: Value;

  constructor(area: "local" | "session", name: string, fallback: Value, allowed?: readonly Value[]) {
    this.#area = `${area}Storage`;
    // A proxy can serve several consoles on one origin, and a stop that waits for one must not go to another.
    const scope = area === "session" ? new URL(".", document.baseURI).pathname.slice(1) : "";
    this.#key = `emberlink.1.${scope}${name}`;
    this.#value = fallback;
    try {
      const kept = JSON.parse(window[this.#area].getItem(this.#key) ?? "null");
      if (kept !== null && (allowed?.includes(kept) ?? true)) this.#value = kept;
    } catch {
      // Storage is turned off, or holds something else.
    }
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    try {
      window[this.#area].setItem(this.#key, JSON.stringify(value));
    } catch {
      // The value then lasts until the page is closed.
    }
  }
}
