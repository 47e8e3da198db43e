import type { RecordedStream } from "@emberlink/adapters/mcap";
import { EmberlinkError } from "@emberlink/protocol";
import { usageError } from "../flags.js";
import { choices } from "../terminal/text.js";

export interface StreamFlags {
  readonly robot?: string;
  readonly stream?: string;
}

/** Returns the one stream that fits the flags. Otherwise it throws an error that lists the choices. */
export function chooseStream(streams: readonly RecordedStream[], flags: StreamFlags): RecordedStream {
  if (streams.length === 0) throw new EmberlinkError("bad_input", "the recording has no pictures");
  const listed = (among: readonly RecordedStream[], flag: keyof StreamFlags): string =>
    `give --${flag} one of ${choices(among.map((each) => each[flag]))}`;
  let left = streams;
  for (const flag of ["robot", "stream"] as const) {
    const matching = left.filter((each) => flags[flag] === undefined || each[flag] === flags[flag]);
    if (matching.length === 0)
      throw usageError(`there are no pictures of the ${flag} ${JSON.stringify(flags[flag])}; ${listed(left, flag)}`);
    left = matching;
  }
  for (const flag of ["robot", "stream"] as const) {
    if (left.some((each) => each[flag] !== left[0]![flag]))
      throw usageError(`several ${flag}s have pictures; ${listed(left, flag)}`);
  }
  return left[0]!;
}
