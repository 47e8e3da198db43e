import { EmberlinkError } from "@emberlink/protocol";

/** Programs match on these, so none is ever renamed. */
export type CheckName =
  | "key"
  | "lookup"
  | "interface"
  | "port"
  | "relay"
  | "peer"
  | "round_trip"
  | "loss"
  | "datagram"
  | "capacity"
  | "encoder"
  | "ffmpeg"
  | "source"
  | "stop_file";

export type Result =
  | { readonly status: "ok" | "skip"; readonly finding: string; readonly remedy?: undefined }
  | { readonly status: "warn" | "fail"; readonly finding: string; readonly remedy: string };

export type Check = Result & {
  readonly check: CheckName;
  readonly robot?: string | undefined;
  /** The robot's path, if interfaces are named. */
  readonly path?: string | undefined;
  /** The receiver's address, if the robot has several. */
  readonly receiver?: string | undefined;
  readonly stream?: string | undefined;
  /** What was measured: milliseconds, a share from 0 to 1, bytes of UDP payload or kbps. */
  readonly value?: number;
};

export type Report = (check: Check) => void;

export const PATH_CHECKS = ["round_trip", "loss", "datagram", "capacity"] as const;

export const ok = (finding: string): Result => ({ status: "ok", finding });
export const skip = (finding: string): Result => ({ status: "skip", finding });
export const warn = (finding: string, remedy: string): Result => ({ status: "warn", finding, remedy });
export const fail = (finding: string, remedy: string): Result => ({ status: "fail", finding, remedy });

/** Splits one of Emberlink's messages into a finding and the remedy at its end. `otherwise` is the remedy if it has none. */
export function resultOf(status: "warn" | "fail", message: string, otherwise: string): Result {
  const text = message.replace(". Still trying; ", "; ").replace(/\.$/, "");
  const [, finding, remedy] = /^(.*?)\. (\p{Lu}.*)$/su.exec(text) ?? /^(.*?); (.*)$/s.exec(text) ?? [];
  return { status, finding: finding ?? text, remedy: remedy ?? otherwise };
}

/** Any error but an `EmberlinkError` is a bug, and is thrown again. */
export function failure(error: unknown, otherwise: string): Result {
  if (!(error instanceof EmberlinkError)) throw error;
  return resultOf("fail", error.message, otherwise);
}
