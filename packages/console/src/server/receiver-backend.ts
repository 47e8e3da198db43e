import type { Cluster } from "@emberlink/adapters/nats/cluster";
import { arrivalOf, followTopics } from "@emberlink/adapters/topics";
import {
  audit,
  Clock,
  deferReceipt,
  filesOf,
  monotonicMs,
  type Picture,
  type Receiver,
  registryOf,
  type StatusEvent,
} from "@emberlink/link";
import type { Warning } from "@emberlink/protocol";
import type { BackendEvent, BackendListener, ConsoleBackend } from "./backend.js";
import { clusterControls, mergeAlerts } from "./cluster-backend.js";
import { isSnapshot } from "./state/alert-snapshot.js";

/**
 * The backend of a live console. Its clock is the host's monotonic clock plus the time spent suspended, because data
 * ages then too. With a `cluster`, the console also has the robots and alerts of the other receivers.
 */
export function receiverBackend(receiver: Receiver, cluster?: Cluster): ConsoleBackend {
  const clock = new Clock();
  const isHere = (robot: string): boolean => registryOf(receiver).find(robot) !== undefined;
  const redate = <Event extends BackendEvent | Picture>(event: Event): Event => {
    const suspendedMs = Math.floor(clock.now() - monotonicMs());
    if (suspendedMs <= 0 || !("monotonicMs" in event)) return event;
    const past = "atMs" in event && { atMs: event.atMs + suspendedMs };
    return { ...event, monotonicMs: event.monotonicMs + suspendedMs, ...past };
  };

  const follow = async (listener: BackendListener, signal: AbortSignal): Promise<void> => {
    const passOn = (event: BackendEvent): void => listener.event(redate(event));
    const passEvent = cluster ? mergeAlerts(cluster, passOn, signal) : passOn;
    const passPicture = (picture: Picture | undefined): void => picture && listener.picture(redate(picture));
    receiver.on("picture", passPicture);
    const unfollowTopics = followTopics(receiver, (event) =>
      listener.event(event.type === "topic" ? redate(arrivalOf(event)) : event),
    );
    // An operator does not watch the terminal, so a failure of the recording is shown as an alert.
    const passWarning = ({ code, message }: Warning): void => {
      if (code !== "recording") return;
      const made = { raisedAt: new Date().toISOString(), monotonicMs: clock.now(), ageMs: 0, ageMaxMs: 0 };
      listener.event({ type: "alert", robot: "", id: "", name: "Recording", data: message, ...made });
    };
    receiver.on("warning", passWarning);
    /** A name is empty while a receiver with a single key waits for its first robot. */
    const shown = new Set<string>();
    const passStatus = (status: StatusEvent): void => {
      const robot = status.robot ?? "";
      if (!shown.has(robot)) {
        // With a single key, a robot of another name replaces the last one without any event.
        for (const name of shown) {
          if (!isHere(name) && shown.delete(name)) listener.event({ type: "revoked", robot: name });
        }
        shown.add(robot);
        for (const { name } of status.streams) passPicture(receiver.picture({ robot, stream: name }));
      }
      listener.event(redate(status));
    };

    /** By session. A value's age cannot tell its run, since a program may repeat an old one to a new sender. */
    const runs = new WeakMap<object, string | undefined>();
    const followRun = (robot: string): void => {
      const session = registryOf(receiver).find(robot);
      if (!session || runs.get(session) === session.endpoint.instance) return;
      if (runs.has(session)) listener.event({ type: "restarted", robot });
      runs.set(session, session.endpoint.instance);
    };

    // Unlike a listener, this also yields the alerts that an earlier run left open, and those that came while the
    // console was starting.
    for await (const event of receiver.events({ signal })) {
      if ((event.type === "status" || event.type === "telemetry") && event.robot !== null) followRun(event.robot);
      if (event.type === "status") {
        passStatus(event);
        continue;
      }
      // The console shows only snapshots, so reading any other message must not count as its delivery.
      if (event.type === "message" && !isSnapshot(event.data)) deferReceipt(event)(false);
      // The next status is up to 250 ms away, and whoever pressed the stop is watching.
      const latched = event.type === "stop" || event.type === "release";
      if (latched && event.robot !== null && isHere(event.robot)) passStatus(receiver.status(event.robot));
      passEvent(event);
    }
    receiver.off("picture", passPicture);
    receiver.off("warning", passWarning);
    unfollowTopics();
  };

  return {
    time: () => ({ nowMs: clock.now(), rate: 1 }),
    follow: (listener, signal) => void follow(listener, signal),
    controls: cluster ? clusterControls(receiver, cluster) : receiver,
    files: filesOf(receiver),
    cluster,
    audit: (entry) => audit(receiver, entry),
  };
}
