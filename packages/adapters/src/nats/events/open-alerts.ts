import { KEPT_ALERTS, KEPT_OF_ONE_NAME } from "@emberlink/link";
import type { AlertIdentity } from "../../alert-queue/stored-event.js";

const DEFAULT_LIMITS = { ofName: KEPT_OF_ONE_NAME, ofRobot: KEPT_ALERTS, total: 100_000, robots: 16_384 } as const;
/** Trimming visits every robot, so it frees enough to be rare. */
const SHARE_AFTER_TRIM = 0.9;

type Named = AlertIdentity & { readonly name: string };

interface RobotAlerts<Alert> {
  readonly byId: Map<string, Alert>;
  /** Each set is oldest first. */
  readonly byName: Map<string, Set<Alert>>;
}

/** An alert's id has no space. */
export function alertKey({ robot, id }: AlertIdentity): string {
  return `${id} ${robot}`;
}

/** The open alerts of many robots. No name crowds out another of its robot, and no robot crowds out another. */
export class OpenAlerts<Alert extends Named> {
  readonly #onEvict: (alert: Alert) => void;
  readonly #limits: Record<keyof typeof DEFAULT_LIMITS, number>;
  /** The robot whose last alert came longest ago is first. */
  readonly #robots = new Map<string, RobotAlerts<Alert>>();
  #size = 0;

  constructor(onEvict: (alert: Alert) => void, limits: Record<keyof typeof DEFAULT_LIMITS, number> = DEFAULT_LIMITS) {
    this.#onEvict = onEvict;
    this.#limits = limits;
  }

  get({ robot, id }: AlertIdentity): Alert | undefined {
    return this.#robots.get(robot)?.byId.get(id);
  }

  all(): Alert[] {
    return [...this.#robots.values()].flatMap(({ byId }) => [...byId.values()]);
  }

  /** Its robot must have no open alert with that id. */
  add(alert: Alert): void {
    const { ofName, ofRobot, total, robots } = this.#limits;
    const own: RobotAlerts<Alert> = this.#robots.get(alert.robot) ?? { byId: new Map(), byName: new Map() };
    const named = own.byName.get(alert.name) ?? new Set();
    this.#robots.delete(alert.robot);
    this.#robots.set(alert.robot, own);
    own.byId.set(alert.id, alert);
    own.byName.set(alert.name, named.add(alert));
    this.#size += 1;
    if (named.size > ofName) this.#evictOldest(named);
    this.#trim(own, ofRobot);
    if (this.#robots.size > robots) this.#trim(this.#robots.values().next().value!, 0);
    if (this.#size <= total) return;
    const share = Math.floor((SHARE_AFTER_TRIM * total) / this.#robots.size);
    for (const each of this.#robots.values()) this.#trim(each, share);
  }

  /** It must be open. */
  delete(alert: Alert): void {
    const { byId, byName } = this.#robots.get(alert.robot)!;
    const named = byName.get(alert.name)!;
    byId.delete(alert.id);
    named.delete(alert);
    this.#size -= 1;
    if (named.size === 0) byName.delete(alert.name);
    if (byId.size === 0) this.#robots.delete(alert.robot);
  }

  /** Evicts the oldest of the commonest name until only `size` are left. */
  #trim({ byId, byName }: RobotAlerts<Alert>, size: number): void {
    while (byId.size > size) {
      let commonest: Set<Alert> | undefined;
      for (const named of byName.values()) {
        if (named.size > (commonest?.size ?? 0)) commonest = named;
        // No name has more than one, so the search can end.
        if (byName.size === byId.size) break;
      }
      this.#evictOldest(commonest!);
    }
  }

  #evictOldest(named: Set<Alert>): void {
    const oldest = named.values().next().value!;
    this.delete(oldest);
    this.#onEvict(oldest);
  }
}
