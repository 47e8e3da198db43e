import { join } from "node:path";
import type { AlertEvent, AuditEvent, Receiver } from "@emberlink/link";
import { EventForwarder, type ForwarderState } from "../../alert-queue/event-forwarder.js";
import { followAlerts } from "../../alert-queue/follow-alerts.js";
import type { Acknowledgement, DurableEvent } from "../../alert-queue/stored-event.js";
import type { Broker } from "../broker/broker.js";
import type { ClusterAlerts } from "../cluster.js";
import { DeferredConfirmations } from "./deferred-confirmations.js";
import { publishLiveEvents } from "./live-events.js";
import { LivePublisher } from "./live-publisher.js";
import { SharedAlerts } from "./shared-alerts.js";
import { StreamDestination } from "./stream-destination.js";
import { ALERTS_STREAM, AUDIT_STREAM } from "./stream-plans.js";

/** An attempt costs the server little, and an election is over within seconds. */
const BACKOFF = { firstMs: 50, maxMs: 250 } as const;

export interface SharingOptions {
  /** This receiver's own folder for what waits. With none, that lasts only as long as the process. */
  readonly folder: string | undefined;
  /** It is false while another receiver has that robot. */
  speaksFor(robot: string): boolean;
}

/** What metrics and logs can tell. Counts are since this run began. */
export interface SharingState {
  readonly connected: boolean;
  readonly alerts: Pick<SharedAlerts, "current" | "ignored">;
  /** What waits on disk for each stream. `alerts` includes acknowledgements. */
  readonly queues: Readonly<Record<"alerts" | "audit", ForwarderState>>;
  readonly live: Readonly<Pick<LivePublisher, "published" | "dropped" | "waiting">>;
}

export interface SharedEvents extends SharingState {
  readonly alerts: ClusterAlerts & Pick<SharedAlerts, "ignored" | "nameOf">;
  /** How many alerts, acknowledgements and audit entries have yet to reach their stream. */
  readonly waiting: number;
  /** Why those are not all on disk. */
  readonly stateError: string | undefined;
  /** Call this after closing the receiver, and before closing the broker. */
  close(): Promise<void>;
}

/**
 * Publishes a receiver's events, and follows the alerts of all receivers. Call it before anything can acknowledge an
 * alert. Throws an `EmberlinkError` if the folder cannot be read.
 */
export function shareEvents(receiver: Receiver, broker: Broker, { folder, speaksFor }: SharingOptions): SharedEvents {
  const forwardTo = <Event extends DurableEvent>(stream: StreamDestination<Event>, name: string) => {
    const options = { folder: folder && join(folder, name), backoff: BACKOFF, writesBehind: true };
    const forwarder = new EventForwarder(receiver, stream, options);
    stream.on("open", () => forwarder.wake());
    return forwarder;
  };
  const alertStream = new StreamDestination<AlertEvent | Acknowledgement>(broker, ALERTS_STREAM, "alerts");
  const queues = {
    alerts: forwardTo(alertStream, "alerts"),
    audit: forwardTo(new StreamDestination<AuditEvent>(broker, AUDIT_STREAM, "audit entries"), "audit"),
  };
  const { closing } = queues.alerts;

  const alerts = new SharedAlerts(receiver, broker, {
    acknowledged: (event) => queues.alerts.add({ ...event, time: new Date().toISOString() }),
    missing: (alert) => queues.alerts.addAgain(alert),
  });
  for (const event of queues.alerts.waitingEvents())
    if (event.type === "acknowledged") alerts.addAcknowledgement(event);

  const confirmations = new DeferredConfirmations(receiver);
  alertStream.on("stored", (event) => {
    if (event.type !== "alert") return;
    confirmations.noteStored(event);
    alerts.noteStored(event);
  });
  const addAlert = (alert: AlertEvent): void => {
    if (queues.alerts.add(alert) && !alert.restored && broker.connection) confirmations.defer(alert);
    alerts.addLocal(alert);
  };
  followAlerts(receiver, addAlert, closing);

  const addAudit = (event: AuditEvent): void => void queues.audit.add(event);
  receiver.on("audit", addAudit);

  const live = new LivePublisher(broker);
  publishLiveEvents(receiver, broker, live, speaksFor, closing);

  return {
    alerts,
    queues,
    live,
    get connected() {
      return broker.connection !== undefined;
    },
    get waiting() {
      return queues.alerts.waiting + queues.audit.waiting;
    },
    get stateError() {
      return queues.alerts.stateError ?? queues.audit.stateError;
    },
    async close() {
      receiver.off("audit", addAudit);
      alerts.close();
      confirmations.confirmAll();
      await Promise.all([queues.alerts.close(), queues.audit.close()]);
    },
  };
}
