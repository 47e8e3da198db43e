// What passes between the demo and its panel in the page. The page imports these types, so this file imports nothing.

export interface LinkChoice {
  readonly name: string;
  readonly description: string;
  readonly rateKbps: number;
  readonly delayMs: number;
  /** From 0 to 1. */
  readonly loss: number;
}

/** `null` for a side that has none yet. */
export interface BothMs {
  readonly emberlink: number | null;
  readonly tcp: number | null;
}

export interface DemoState {
  readonly links: readonly LinkChoice[];
  /** Its place among `links`. */
  readonly link: number;
  readonly cut: boolean;
  /** From the end of the last cut until each picture was under a second old. `null` unless one has ended on this link. */
  readonly recoveryMs: BothMs | null;
  /** The greatest picture age in each `spanMs / capacity`, oldest first. */
  readonly history: { readonly spanMs: number; readonly capacity: number; readonly agesMs: readonly BothMs[] };
  readonly touring: boolean;
  readonly tcp: { readonly compress: boolean; readonly sendBufferBytes: number };
}

export type DemoAction =
  | { readonly type: "link"; readonly link: number }
  | { readonly type: "cut"; readonly cut: boolean }
  | { readonly type: "compress"; readonly compress: boolean }
  | { readonly type: "tour" };
