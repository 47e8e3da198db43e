import { Clock, type Receiver, type RobotSession, registryOf } from "@emberlink/link";
import type { EventForwarder } from "../alert-queue/event-forwarder.js";
import type { SharingState } from "../nats/events/index.js";
import { arrivalOf, followTopics } from "../topics/index.js";
import { Instruments } from "./instruments.js";
import { labelOf } from "./label.js";
import { LinkCounts, linkMetrics } from "./link-metrics.js";
import { natsMetrics } from "./nats-metrics.js";
import type { Scrape } from "./server.js";
import { TopicCounts, topicMetrics } from "./topic-metrics.js";
import { webhookMetrics } from "./webhook-metrics.js";

interface RobotCounts {
  readonly session: RobotSession;
  readonly counts: LinkCounts;
  readonly topics: TopicCounts;
  expiredCommands: number;
}

/** Counts for as long as the receiver lives. */
export function receiverMetrics(
  receiver: Receiver,
  recording?: { readonly running: boolean },
  webhook?: EventForwarder,
  nats?: SharingState,
): Scrape {
  const registry = registryOf(receiver);
  const make = new Instruments("receiver");
  const link = linkMetrics(make);
  const fillTopics = topicMetrics(make);
  const fillWebhook = webhookMetrics(make);
  const fillNats = natsMetrics(make);
  const clock = new Clock();
  const age = make.gauge("emberlink_picture_age_seconds", "The age of the picture's oldest part.", "stream");
  const ageMax = make.gauge("emberlink_picture_age_max_seconds", "An upper bound on the picture's age.", "stream");
  const clash = make.gauge("emberlink_clash", "1 while two robots are running with this one's key.");
  const oldKey = make.gauge("emberlink_old_key", "During a change of key, 1 unless the robot uses the new one.");
  const alertLatency = make.latencies("emberlink_alert_latency_seconds", "The age of each alert when it arrived.");
  const recordingUp = make.gauge("emberlink_recording", "1 while the recording is written, and 0 while it cannot be.");

  /** It holds only the receiver's current robots, so keys and names that come and go cannot pile up. */
  const byRobot = new Map<string, RobotCounts>();

  /** Returns `undefined` for a robot that is no longer the receiver's. */
  function countsOf(robot: string): RobotCounts | undefined {
    const session = registry.find(robot || undefined);
    if (session && byRobot.get(robot)?.session !== session) {
      removeGone();
      byRobot.set(robot, { session, counts: new LinkCounts(), topics: new TopicCounts(), expiredCommands: 0 });
      alertLatency.zero({ robot: labelOf(robot) });
    }
    return session && byRobot.get(robot);
  }

  function removeGone(): void {
    for (const [robot, { session }] of byRobot) {
      if ((session.robot ?? "") === robot && registry.find(session.robot) === session) continue;
      byRobot.delete(robot);
      alertLatency.remove({ robot: labelOf(robot) });
    }
  }

  const count = (robot: string, change: (robotCounts: RobotCounts) => unknown): void => {
    const robotCounts = countsOf(robot);
    if (robotCounts) change(robotCounts);
  };
  receiver.on("status", (status) => count(status.robot ?? "", ({ counts }) => counts.noteLink(status)));
  receiver.on("alert", ({ robot, ageMs }) =>
    count(robot, () => alertLatency.observe({ robot: labelOf(robot) }, ageMs / 1000)),
  );
  receiver.on("stall", ({ robot, kind }) => count(robot, ({ counts }) => counts.stalls[kind]++));
  receiver.on("miss", ({ robot }) => count(robot, ({ counts }) => counts.misses.request++));
  receiver.on("outcome", ({ robot, of, outcome }) => {
    if (outcome === "missed" || outcome === "unread") count(robot, ({ counts }) => counts.misses.message++);
    else if (outcome === "expired" && of === "command") count(robot, (robotCounts) => robotCounts.expiredCommands++);
  });
  followTopics(receiver, (event) =>
    count(event.robot, ({ topics }) => topics.add(event.type === "topic" ? arrivalOf(event) : event, clock.now())),
  );

  function fill(session: RobotSession): void {
    const robot = labelOf(session.robot ?? "");
    const { counts, topics, expiredCommands } = countsOf(session.robot ?? "")!;
    const { traffic, refused } = session.endpoint;
    const status = session.status();
    link.fill({ robot, status, counts, traffic, refused });
    link.misses.inc({ robot, kind: "command" }, expiredCommands);
    link.refused.inc({ robot, reason: "noisy" }, session.shed);
    link.refused.inc({ robot, reason: "undecodable" }, session.decoders.undecodable);
    fillTopics(robot, topics, clock.now());
    clash.set({ robot }, Number(status.clash));
    if (status.robotKey) oldKey.set({ robot }, Number(status.robotKey !== "new"));
    for (const { name, pictureAgeMs, pictureAgeMaxMs } of status.streams) {
      const stream = labelOf(name);
      // A picture with a part that never came is older than any limit, and a rule must see it so.
      age.set({ robot, stream }, (pictureAgeMs ?? Number.POSITIVE_INFINITY) / 1000);
      ageMax.set({ robot, stream }, (pictureAgeMaxMs ?? Number.POSITIVE_INFINITY) / 1000);
    }
  }

  return () =>
    make.scrape(() => {
      removeGone();
      registry.sessions.forEach(fill);
      link.refused.inc({ reason: "unclaimed" }, registry.unclaimed);
      if (recording) recordingUp.set({}, Number(recording.running));
      if (webhook) fillWebhook(webhook);
      if (nats) fillNats(nats);
    });
}
