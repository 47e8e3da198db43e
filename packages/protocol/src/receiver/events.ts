import type { Address } from "../endpoint.js";
import type { Region } from "../wire/strip.js";
import type { Moment } from "./peer-clock.js";
import type { SiteExchangeEvent } from "./site-exchange.js";

export interface ReceivedStrip extends Region {
  readonly payload: Uint8Array;
  readonly captured: Moment;
  /** Of two strips that cover one cell, the one with the higher order is not from an older frame. */
  readonly order: number;
}

interface ReceivedSample {
  readonly robot: string;
  readonly name: string;
  readonly value: unknown;
  readonly made: Moment;
}

export type ReceiverEvent =
  | SiteExchangeEvent
  | {
      readonly type: "alert";
      readonly robot: string;
      readonly id: string;
      readonly name: string;
      readonly value: unknown;
      readonly made: Moment;
    }
  | ({ readonly type: "sample" } & ReceivedSample)
  /** An earlier sample, and never the current value. */
  | ({ readonly type: "backfill" } & ReceivedSample)
  /** The strips that follow are cut to this description. It is told again on each connection. */
  | { readonly type: "layout"; readonly description: Uint8Array }
  | ({ readonly type: "strip" } & ReceivedStrip)
  /** Someone keeps calling with a key that is not ours. */
  | { readonly type: "stranger"; readonly from: Address };
