import { resolve } from "node:path";
import { isStandardOutput } from "@emberlink/adapters/output";
import type { RecvCommandSettings } from "@emberlink/config";
import { flagOf, usageError } from "../flags.js";

/** Throws an `EmberlinkError` if settings of `recv` do not go together. It opens nothing. */
export function checkOutputs(settings: RecvCommandSettings, fleet: boolean): void {
  const { key, framesOut, events, record, robot, size, markStale, mavlink } = settings;
  const paths = [key, framesOut, events, record]
    .filter((path) => path !== undefined)
    .map((path) => (isStandardOutput(path) ? "-" : resolve(path)));
  if (new Set(paths).size < paths.length)
    throw usageError("--key, --frames-out, --record and --events must each name a place of its own");
  if (framesOut === undefined && size !== undefined)
    throw usageError("--size is the size of --frames-out, which is not given");
  if (framesOut === undefined && markStale === true)
    throw usageError("--mark-stale marks the picture of --frames-out, which is not given");
  if (settings.foxglove === undefined && settings.foxgloveOrigins?.length)
    throw usageError("--foxglove-origin admits a viewer to --foxglove, which is not given");
  const [natsKey] = Object.entries(settings).find(([key, value]) => /^nats./.test(key) && value) ?? [];
  if (settings.nats === undefined && natsKey) throw usageError(`${flagOf(natsKey)} needs --nats, which is not given`);
  if (!fleet || robot !== undefined) return;
  if (framesOut !== undefined)
    throw usageError("with a folder of keys, --frames-out needs --robot NAME to say whose picture");
  if (mavlink !== undefined)
    throw usageError("with a folder of keys, --mavlink needs --robot NAME to say whose vehicle");
}
