/** Trouble that the link is working around, or cannot mend without the user. Each is told once while it lasts. */
export interface Warning {
  readonly code:
    | "no_answer"
    | "lookup_failed"
    | "send_failed"
    | "unknown_key"
    | "displaced"
    | "source"
    | "hot_spot"
    | "bad_picture"
    | "settings"
    | "stop_file"
    | "recording"
    | "unknown_robot"
    | "noisy_robot"
    | "mavlink"
    | "handler_failed";
  /** At a receiver, the robot that it is about, if any. */
  readonly robot?: string | undefined;
  readonly message: string;
}

export type Warn = (warning: Warning) => void;
