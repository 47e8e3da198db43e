/** Why something was refused. Programs match on these, so a code is never renamed. */
export type ErrorCode =
  /** A flag, option or file of settings has a value that cannot be used. */
  | "bad_option"
  /** A frame, alert, value or socket line is malformed. */
  | "bad_input"
  /** A frame, alert, value, name or socket line is past its size limit. */
  | "too_large"
  | "too_many_alerts"
  | "too_many_names"
  | "too_many_robots"
  /** The limit on pending messages, requests or answers has been reached. */
  | "buffer_full"
  | "unknown_robot"
  | "unknown_stream"
  /** No new stream starts while low-bandwidth mode lasts. */
  | "low_bandwidth"
  /** An answer names no request that is waiting for one. */
  | "unknown_request"
  /** The operator asked for a setting that belongs to the robot, or for a folder that it has not opened. */
  | "not_allowed"
  /** The robot did not report the result of a setting in time. */
  | "unconfirmed"
  /** A request through NATS quotes a stamp that this run of the receiver did not issue. */
  | "stale_stamp"
  | "bad_key"
  /** The robot has no such file, folder or frame to give. */
  | "not_found"
  | "file_exists"
  /** A file changed during its transfer, or arrived with another hash than it left with. */
  | "file_changed"
  | "disk_full"
  /** A transfer ended with its connection, and can be resumed. */
  | "interrupted"
  /** A source of frames cannot be opened or read. */
  | "source_failed"
  /** A port, socket or output file cannot be opened. */
  | "open_failed"
  /** The time ran out before the operator had received everything. */
  | "undelivered"
  | "closed";

/** A refusal whose message names the cause and, where there is one, the remedy. Any other error is a bug. */
export class EmberlinkError extends Error {
  override readonly name = "EmberlinkError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
