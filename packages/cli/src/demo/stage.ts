import type { Receiver, Sender, Source } from "@emberlink/api";
import type { Display } from "../terminal/display.js";
import type { EmulatedRadio } from "./emulated-radio.js";

export const ROBOT = "rover";

/** What both of the demo's views run on. */
export interface Stage {
  readonly sender: Sender;
  readonly radio: EmulatedRadio;
  readonly receiver: Receiver;
  readonly display: Display;
}

/** One of those views, with the camera that goes with it. */
export interface Show {
  readonly camera: Source;
  close(): Promise<void> | void;
}
