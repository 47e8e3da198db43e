import { isDeepStrictEqual } from "node:util";
import { namedPaths } from "@emberlink/adapters/paths";
import type { StatusEvent } from "@emberlink/link";
import { MAX_ROBOTS } from "@emberlink/protocol";
import { SMALL_FLEET, STALE_MS } from "../limits.js";
import type { Changes, RobotRow } from "../messages.js";
import { captured } from "./dated.js";
import { RevisionedMap, type Revisions } from "./revisioned-map.js";

/** Unless the fleet is small, figures and capture times are renewed at this age, well before a live picture could seem stale. */
const RENEW_MS = STALE_MS / 2;

/** The part of a row that is not in the status. */
export type Abilities = Pick<RobotRow, "transfers" | "drive">;

interface Sent {
  readonly status: StatusEvent;
  readonly states: string;
  readonly renewAtMs: number;
}

/** A row for each of this receiver's robots. Rows are built only when a viewer asks. */
export class RobotRows {
  readonly #revisions: Revisions;
  readonly #abilitiesOf: (robot: string) => Abilities;
  readonly #rows: RevisionedMap<RobotRow>;
  readonly #newest = new Map<string, StatusEvent>();
  readonly #changed = new Set<string>();
  readonly #sent = new Map<string, Sent>();

  constructor(revisions: Revisions, abilitiesOf: (robot: string) => Abilities) {
    this.#revisions = revisions;
    this.#abilitiesOf = abilitiesOf;
    this.#rows = new RevisionedMap(revisions, MAX_ROBOTS);
  }

  /** The caller keeps to `MAX_ROBOTS` names. */
  set(name: string, status: StatusEvent): void {
    this.#newest.set(name, status);
    this.#changed.add(name);
    this.#revisions.next();
  }

  delete(name: string): void {
    for (const collection of [this.#newest, this.#changed, this.#sent, this.#rows]) collection.delete(name);
  }

  /** The row of `shown`, which the viewer shows in full, is always the newest. */
  since(revision: number, shown: string | undefined, sees: (robot: string) => boolean): Changes<RobotRow> {
    if (shown !== undefined) this.#build(shown, true);
    for (const name of this.#changed) this.#build(name, this.#newest.size <= SMALL_FLEET);
    this.#changed.clear();
    return this.#rows.since(revision, ({ name }) => sees(name));
  }

  #build(name: string, exact: boolean): void {
    const [status, sent] = [this.#newest.get(name), this.#sent.get(name)];
    if (!status || status === sent?.status) return;
    const states = statesOf(status);
    if (!exact && states === sent?.states && status.monotonicMs < sent.renewAtMs) return;
    const row = rowOf(name, status, this.#abilitiesOf(name));
    const times = row.streams.map((stream) => stream.captured?.earliestMs ?? status.monotonicMs);
    this.#sent.set(name, { status, states, renewAtMs: Math.min(status.monotonicMs, ...times) + RENEW_MS });
    if (!isDeepStrictEqual(row, this.#rows.get(name))) this.#rows.set(name, row);
  }
}

/** All that the fleet view shows of a status, but for its figures and times. */
function statesOf(status: StatusEvent): string {
  const { link, closeReason, clash, stop, stateError, stranger, otherVersion, robotKey, lowBandwidth } = status;
  return JSON.stringify([
    [link, closeReason, clash, stop, stateError, stranger, otherVersion, robotKey, lowBandwidth],
    namedPaths(status).map(({ name, state }) => [name, state]),
    status.streams.map(({ name, paused, camera, picture, pictureAgeMs }) => [
      [name, paused, camera, picture === null, pictureAgeMs === null],
    ]),
  ]);
}

function rowOf(name: string, status: StatusEvent, { transfers, drive }: Abilities): RobotRow {
  const { link, closeReason, clash, stop, stateError, rung, roundTripMs, queueDelayMs, loss } = status;
  return {
    ...{ name, link, closeReason, clash, stop, stateError, rung, roundTripMs, queueDelayMs, loss, transfers, drive },
    // A recording may be from before the status had these.
    unknownKeyFrom: status.stranger ?? null,
    otherVersion: status.otherVersion ?? null,
    oldKeyRefused: status.robotKey === "retired",
    lowBandwidth: status.lowBandwidth === true,
    paths: namedPaths(status),
    streams: status.streams.map(
      ({ name, weight, paused, camera, limit, delivery, picture, pictureAgeMs, pictureAgeMaxMs }) => ({
        ...{ name, weight, paused, camera, limit, delivery },
        captured: captured(status.monotonicMs, pictureAgeMs, pictureAgeMaxMs),
        format: picture && `${picture.width}x${picture.height} ${picture.codec}`,
      }),
    ),
  };
}
