import type { RecordedStream, Recording } from "@emberlink/adapters/mcap";
import { EmberlinkError } from "@emberlink/protocol";
import { usageError } from "../flags.js";
import { choices } from "../terminal/text.js";

export interface StreamFlags {
  readonly robot?: string;
  readonly stream?: string;
}

type Source = Pick<Recording, "streams" | "events">;

/** Returns the streams of the one robot that fits the flags, in the robot's own order. An error lists the choices. */
export function chooseStreams(recording: Source, flags: StreamFlags): RecordedStream[] {
  let left = recording.streams;
  if (left.length === 0) throw new EmberlinkError("bad_input", "the recording has no pictures");
  const listed = (flag: keyof StreamFlags): string =>
    `give --${flag} one of ${choices(left.map((each) => each[flag]))}`;
  for (const flag of ["robot", "stream"] as const) {
    const matching = left.filter((each) => flags[flag] === undefined || each[flag] === flags[flag]);
    if (matching.length === 0)
      throw usageError(`there are no pictures of the ${flag} ${JSON.stringify(flags[flag])}; ${listed(flag)}`);
    left = matching;
  }
  const { robot } = left[0]!;
  if (left.some((each) => each.robot !== robot)) throw usageError(`several robots have pictures; ${listed("robot")}`);
  const declared = declaredStreams(recording, robot);
  const place = ({ stream }: RecordedStream): number =>
    declared.includes(stream) ? declared.indexOf(stream) : declared.length;
  return left.toSorted((a, b) => place(a) - place(b));
}

/** The file lists streams by their first pictures, which may come in any order. */
function declaredStreams(recording: Source, robot: string): string[] {
  for (const { value: event } of recording.events())
    if (event.type === "status" && event.robot === robot && event.streams.length > 0)
      return event.streams.map(({ name }) => name);
  return [];
}
