/** A problem that the link is working around, or that needs the user. Each is reported once while it lasts. */
export interface Warning {
  readonly code:
    | "no_answer"
    | "lookup_failed"
    | "send_failed"
    | "unknown_key"
    | "old_key"
    | "displaced"
    | "source"
    | "hot_spot"
    | "alert_data"
    | "bad_picture"
    | "settings"
    | "stop_file"
    | "state"
    | "other_version"
    | "closed"
    | "moved"
    | "recording"
    | "events_file"
    | "webhook"
    | "nats"
    | "unknown_robot"
    | "noisy_robot"
    | "unread_messages"
    | "mavlink"
    | "handler_failed";
  /** At the operator: the robot that it concerns, if any. */
  readonly robot?: string | undefined;
  readonly message: string;
}

export type Warn = (warning: Warning) => void;
