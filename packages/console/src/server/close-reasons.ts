import type { CloseReason } from "@emberlink/protocol";

/** Why a robot's link was closed, in words for the operator. The page and the terminal both use them. */
export const CLOSE_REASONS: Readonly<Record<CloseReason, string>> = {
  shutdown: "the sender shut down",
  key_changed: "the robot changed its key",
  key_revoked: "the robot's key was revoked",
  moved: "the robot moved to another receiver",
};
