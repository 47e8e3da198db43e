import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LeaseRow, ViewerMessage } from "../messages.js";
import { session } from "../page.js";

/** A button that has only just appeared, or changed its meaning, was not the target of a tap. */
const SETTLE_MS = 500;

function holderText(lease: LeaseRow | undefined): VNode | string {
  if (!lease) return "Nobody has control";
  if (lease.holder === "you")
    return lease.request ? <Named user={lease.request.user} verb="asks" /> : "You have control";
  return lease.user === session.hello!.user.name ? (
    "Another viewer has control"
  ) : (
    <Named user={lease.user} verb="has control" />
  );
}

function Named({ user, verb }: { readonly user: string; readonly verb: string }): VNode {
  return (
    <>
      <bdi class="clipped">{user}</bdi> <span>{verb}</span>
    </>
  );
}

/** Tells the user when control was taken from them, or their request was not granted. */
function useHandoverNotices(lease: LeaseRow | undefined): void {
  const earlier = useRef(lease);
  useLayoutEffect(() => {
    const was = earlier.current;
    earlier.current = lease;
    if (lease?.holder !== "other" || !was) return;
    if (was.holder === "you") session.showNotice(`Control has passed to ${lease.user}.`);
    else if (was.request && !lease.request) session.showNotice(`Control stays with ${lease.user}.`);
  });
}

/** Says who has control of a robot, with the buttons that change that. It fills a card's header. */
export function ControlHolder({ robot }: { readonly robot: string }): VNode {
  const lease = session.replica.leases.find((each) => each.robot === robot);
  useHandoverNotices(lease);
  const layout = `${lease?.holder} ${lease?.user} ${lease?.request?.number}`;
  const shown = useRef({ layout, atMs: Number.NEGATIVE_INFINITY });
  if (shown.current.layout !== layout) shown.current = { layout, atMs: performance.now() };

  const button = (text: string, message: ViewerMessage, look: string, guarded = true): VNode => {
    const unsettled = guarded && performance.now() - shown.current.atMs < SETTLE_MS;
    const disabled = !session.live || unsettled;
    return (
      <button key={text} type="button" class={look} disabled={disabled} onClick={() => session.send(message)}>
        {text}
      </button>
    );
  };
  const answer = (granted: boolean): ViewerMessage => ({ type: "answer", robot, request: request!.number, granted });
  const { holder, request } = lease ?? {};
  const [mayDrive, maySeize] = [session.hasRole("driver"), session.hasRole("admin")];
  // Taking and giving up are two buttons in two places, so that neither a second click nor Space undoes the first.
  return (
    <>
      {mayDrive && !holder && button("Take control", { type: "take", robot }, "primary", false)}
      <span class="drive-holder muted" role="status">
        {holderText(lease)}
      </span>
      <span class="row holder-actions">
        {holder === "you" && !request && button("Give up control", { type: "leave", robot }, "", false)}
        {holder === "you" && request && button("Keep", answer(false), "")}
        {holder === "you" && request && button("Hand over", answer(true), "primary")}
        {holder === "other" && mayDrive && request && <span class="muted">Asked</span>}
        {holder === "other" && mayDrive && !request && button("Ask", { type: "ask", robot }, "")}
        {holder === "other" && maySeize && button("Take over", { type: "seize", robot }, "")}
      </span>
    </>
  );
}
