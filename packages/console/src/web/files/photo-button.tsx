import type { VNode } from "preact";
import type { RobotRow } from "../messages.js";
import { session } from "../page.js";
import { percentOf } from "./transfer-text.js";

/** While a photo crosses, the button shows how far it is, since the list of downloads may be out of view. */
export function PhotoButton({ robot, stream }: { readonly robot: RobotRow; readonly stream: string }): VNode | null {
  if (robot.transfers === "none" || !session.hasRole("driver")) return null;
  const { transfers } = session;
  const running = transfers.rows.find(
    (each) =>
      each.state === "running" &&
      each.robot === robot.name &&
      each.request.kind === "photo" &&
      each.request.stream === stream,
  );
  const disabled = !session.live || robot.link !== "up";
  return (
    <button
      type="button"
      class="quiet photo-button"
      aria-label="Take a full-quality photo"
      disabled={disabled}
      onClick={() => running || transfers.start(robot.name, { kind: "photo", stream })}
    >
      {running ? (
        `${percentOf(running)}%`
      ) : (
        <svg viewBox="0 0 20 20" aria-hidden="true">
          <path d="M2 6h4l1.5-2h5L14 6h4v10H2z" />
          <circle cx="10" cy="10.7" r="2.8" />
        </svg>
      )}
    </button>
  );
}
