import {
  checkOperatorMaySet,
  parseSettings,
  type RobotRules,
  readStreamChange,
  robotRules,
  ruleWarnings,
  SET_BUDGET_MS,
  setNotice,
  streamNotice,
  withRule,
} from "@emberlink/config";
import { ageOf, EmberlinkError, type Moment, type RobotEndpoint } from "@emberlink/protocol";
import type { SenderHost } from "../runtime/host.js";

interface RulesHost extends SenderHost {
  readonly endpoint: Pick<RobotEndpoint<unknown>, "changeStream" | "configureTopics" | "channels">;
}

/** Holds the rules of a running sender. A change is validated in full before any of it takes effect. */
export class LiveRules {
  readonly #host: RulesHost;
  #rules: RobotRules;
  #conflicts: readonly string[] = [];

  /** `rules` are those that the endpoint has. */
  constructor(host: RulesHost, { commands, requests, topics, stallFactor, lowBandwidth }: RobotRules) {
    this.#host = host;
    this.#rules = { commands, requests, topics, stallFactor, lowBandwidth };
  }

  replace(options: unknown): void {
    this.#apply(parseSettings(robotRules, options));
  }

  set(key: string, value: unknown): void {
    this.#apply(withRule(this.#rules, key, value));
  }

  setStream(name: unknown, change: unknown): void {
    const { endpoint, now, wake } = this.#host;
    endpoint.changeStream(name as string, readStreamChange(name, change), now());
    wake();
  }

  handleNotice(notice: unknown, made: Moment): void {
    const asked = setNotice.safeParse(notice).data ?? streamNotice.safeParse(notice).data;
    if (!asked) return;
    const { endpoint, now } = this.#host;
    let refusal: Pick<EmberlinkError, "code" | "message"> | undefined;
    try {
      if (ageOf(made, now()).ageMaxMs > SET_BUDGET_MS) {
        throw new EmberlinkError("undelivered", "the setting took too long to reach the robot, and was not applied");
      }
      if (endpoint.channels.reliable.predatesMove(made)) {
        const message = "the setting was given before the robot moved to this receiver, and was not applied";
        throw new EmberlinkError("undelivered", message);
      }
      if (asked.type === "stream") {
        this.setStream(asked.name, asked.change);
      } else {
        checkOperatorMaySet(asked.key, asked.value);
        this.set(asked.key, asked.value);
      }
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      refusal = { code: error.code, message: error.message };
    }
    endpoint.channels.reliable.notices.send({ type: "set_result", id: asked.id, refusal }, now());
  }

  /** Warns once of each combination of rules that is valid but probably a mistake. */
  warnOfConflicts(): void {
    const known = this.#conflicts;
    this.#conflicts = ruleWarnings(this.#rules);
    for (const message of this.#conflicts) if (!known.includes(message)) this.#host.warn({ code: "settings", message });
  }

  #apply(rules: RobotRules): void {
    const { endpoint, now, wake } = this.#host;
    this.#rules = rules;
    endpoint.channels.configure(rules, now());
    endpoint.configureTopics(rules, now());
    wake();
    this.warnOfConflicts();
  }
}
