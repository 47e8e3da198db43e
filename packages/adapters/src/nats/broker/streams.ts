import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JsMsg,
  type StreamConfig,
  type StreamInfo,
} from "@nats-io/jetstream";
import type { Connection } from "./broker.js";

/** A consumer whose server has died is noticed after two of these, and replaced. */
const HEARTBEAT_MS = 1000;
/** Each batch is handled in one turn of the event loop, so this bounds how long the link can wait for it. */
const BATCH_MESSAGES = 200;
/** The server removes a consumer that has been abandoned for this long. */
const ABANDONED_MS = 10_000;
const SIGNS_OF_FAILURE = ["heartbeats_missed", "consumer_deleted", "no_responders", "reset"];

export type StreamPlan = Partial<StreamConfig> & Pick<StreamConfig, "name" | "subjects">;

export interface StreamFollower {
  /** Returns the sequence number of the last message that need not be read, or 0 to read them all. */
  resumeAfter(info: StreamInfo): number;
  onMessage(message: JsMsg): void;
  /** All that the stream held at the start has been read. */
  onCurrent(): void;
}

/** Creates the stream if it is missing. One that exists is left as it is, so that its limits are the user's to change. */
export async function ensureStream({ jetstream, replicas }: Connection, plan: StreamPlan): Promise<StreamInfo> {
  const { streams } = await jetstream.jetstreamManager(false);
  return streams.info(plan.name).catch((error: unknown) => {
    if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
    return streams.add({ ...plan, num_replicas: replicas });
  });
}

/** Reads a stream in order until the connection ends. Rejects as soon as messages may have stopped coming. */
export async function followStream(connection: Connection, info: StreamInfo, follower: StreamFollower): Promise<void> {
  const { jetstream, signal } = connection;
  let readUpTo = follower.resumeAfter(info);
  const start = { opt_start_seq: readUpTo + 1, inactive_threshold: ABANDONED_MS };
  const consumer = await jetstream.consumers.get(info.config.name, start);
  let current = (await consumer.info(true)).num_pending === 0;
  if (signal.aborted) return;
  if (current) follower.onCurrent();
  const noteCurrent = (): void => {
    if (!current) follower.onCurrent();
    current = true;
  };
  const messages = await consumer.consume({
    max_messages: BATCH_MESSAGES,
    idle_heartbeat: HEARTBEAT_MS,
    callback(message) {
      readUpTo = message.seq;
      follower.onMessage(message);
      if (message.info.pending === 0) noteCurrent();
    },
  });
  const stop = (): void => messages.stop();
  signal.addEventListener("abort", stop);
  const failure = new Error(`the server stopped sending ${info.config.name}`);
  /** Where the reading stood at the last heartbeat, if the stream's leader had another last message. */
  let behindAt: number | undefined;
  const checkProgress = async (): Promise<void> => {
    const at = readUpTo;
    if (behindAt === at) messages.stop(failure);
    else if (await endsElsewhere(connection, info.config.name, at).catch(() => false)) behindAt = at;
  };
  try {
    // The client would recover by itself, but it backs off for up to 30 s, and does not notice a stream that was made anew.
    for await (const { type } of messages.status()) {
      if (SIGNS_OF_FAILURE.includes(type)) throw failure;
      if (type !== "heartbeat") continue;
      // What was pending may have been removed before it could be sent.
      noteCurrent();
      void checkProgress();
    }
    const error = await messages.closed();
    if (error) throw error;
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
  }
}

/** A server that was down while a stream was made anew can serve its old copy, with heartbeats and nothing new. */
async function endsElsewhere({ jetstream }: Connection, stream: string, sequence: number): Promise<boolean> {
  const { streams } = await jetstream.jetstreamManager(false);
  const { last_seq: seq } = (await streams.info(stream)).state;
  // The last message may have been removed, and then is never sent.
  return seq !== sequence && (await streams.getMessage(stream, { seq })) !== null;
}
