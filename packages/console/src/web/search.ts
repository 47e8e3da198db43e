import type { AlertRow } from "./messages.js";
import { session } from "./page.js";
import { downPaths } from "./paths.js";
import { type RobotSummary, titleOf } from "./robot-summaries.js";

export interface Matches {
  readonly robots: readonly RobotSummary[];
  /** It is `undefined` if there is no search. */
  readonly hasAlert: ((alert: AlertRow) => boolean) | undefined;
}

/** Finds what has every word of `query`. A robot also has the names of its alerts, and an alert the words of its robot. */
export function search(query: string, robots: readonly RobotSummary[]): Matches {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return { robots, hasAlert: undefined };
  const hasWords = (text: string): boolean => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
  const { alertsByRobot } = session.replica;
  const alerting = new Map<string, string>();
  const found = robots.filter((robot) => {
    const [text, alerts] = [textOf(robot), alertsByRobot.get(robot.name)];
    if (!alerts) return hasWords(text);
    alerting.set(robot.name, text);
    return hasWords(`${text} alerts ${alerts.names}`);
  });
  return {
    robots: found,
    hasAlert: ({ robot, name }) => hasWords(`${alerting.get(robot) ?? robot} alerts ${name ?? ""}`),
  };
}

function textOf(robot: RobotSummary): string {
  const { name, receiver, local, stop, notStored, lowBandwidth } = robot;
  let text = `${name} ${receiver} ${titleOf(robot)}`;
  if (stop) text += stop.done ? " stopped" : " stop unconfirmed";
  if (notStored) text += " not stored";
  if (lowBandwidth) text += " low bandwidth";
  if (local && downPaths(local).length > 0) text += " path down";
  return text;
}
