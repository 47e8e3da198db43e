import type { AuditAction, DeclaredCommand } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls } from "../backend.js";
import type { Control } from "../messages.js";
import { NEEDS_CONTROL } from "../refusals.js";
import type { ViewerMessage } from "../viewer-message.js";
import type { Client, ControlLock } from "./control-lock.js";
import type { ControlRows } from "./control-rows.js";
import { isOffered } from "./control-values.js";
import { isHeldUp } from "./gesture.js";
import type { CommandClock } from "./motions.js";

/** A slider's value counts as final once it has stood for this long. */
export const SETTLE_MS = 1000;
const HELD_UP = "Not sent, because it was held up on its way to the receiver";

type Message<Type> = Extract<ViewerMessage, { type: Type }>;
type Use = Extract<AuditAction, { action: "command" }> & { readonly robot: string };

/** The part of a `Viewer` that works a control. */
export interface Operator {
  readonly client: Client | undefined;
  audit(use: Use): void;
}

export interface DeclaredControlsSetup extends CommandClock {
  readonly controls: BackendControls;
  readonly lock: ControlLock;
  rowsOf(robot: string): ControlRows | undefined;
  backendNowMs(): number;
}

/** Checks each use of a robot's own controls against its declaration and the control lock, sends it, and audits it. */
export class DeclaredControls {
  readonly #setup: DeclaredControlsSetup;
  /** The newest value of each slider that is still moving. */
  #sliding: { readonly operator: Operator; readonly use: Use; readonly atMs: number }[] = [];

  constructor(setup: DeclaredControlsSetup) {
    this.#setup = setup;
  }

  use(operator: Operator, message: Message<"use">): void {
    const { robot, name, value, confirmed, madeAtMs, pictureAgeMaxMs } = message;
    const { control } = this.#ruleFor(operator, message);
    if (!isOffered(control, value))
      throw new EmberlinkError("bad_input", `the ${control.kind} "${name}" does not offer ${JSON.stringify(value)}`);
    if ("confirm" in control && control.confirm && !confirmed)
      throw new EmberlinkError("not_allowed", `the ${control.kind} "${name}" needs a confirmation`);

    const setup = this.#setup;
    const [nowMs, backendMs, rows] = [setup.nowMs(), setup.backendNowMs(), setup.rowsOf(robot)];
    const options = { madeAtMs: setup.toMonotonicMs(madeAtMs), pictureAgeMaxMs };
    const id = isHeldUp(madeAtMs, nowMs) ? undefined : setup.controls.command(robot, name, value, options);
    rows?.addUse(name, { value, madeAtMs, atMs: backendMs - Math.max(0, nowMs - madeAtMs) }, id);
    if (id === undefined) {
      rows?.fail(name, HELD_UP, backendMs);
      return;
    }
    const use = { action: "command", robot, name, data: value, id } as const;
    this.#sliding = this.#sliding.filter((each) => each.use.robot !== robot || each.use.name !== name);
    if (control.kind === "slider") this.#sliding.push({ operator, use, atMs: nowMs });
    else operator.audit(use);
  }

  movePad(operator: Operator, { name, x, y, ...move }: Message<"pad">): void {
    const { robot, madeAtMs } = move;
    const rule = this.#ruleFor(operator, { robot, name });
    if (rule.control.kind !== "pad")
      throw new EmberlinkError("bad_input", `the ${rule.control.kind} "${name}" is no pad`);
    const id = this.#setup.lock.motions.move(rule, { x, y }, move);
    if (id === undefined) return;
    this.#setup.rowsOf(robot)?.addUse(name, { value: null, madeAtMs, atMs: this.#setup.backendNowMs() }, undefined);
    operator.audit({ action: "command", robot, name, data: { x, y }, id });
  }

  /** It works whether or not the pad is still declared. */
  haltPad({ client }: Operator, { robot, name }: Message<"halt_pad">): void {
    const { lock } = this.#setup;
    if (client && lock.holds(client, robot)) lock.motions.halt(robot, name);
  }

  /** Audits the sliders that have stood for `quietMs`. */
  auditSliders(quietMs = SETTLE_MS): void {
    const nowMs = this.#setup.nowMs();
    const settled = this.#sliding.filter(({ atMs }) => nowMs - atMs >= quietMs);
    this.#sliding = this.#sliding.filter((each) => !settled.includes(each));
    for (const { operator, use } of settled) operator.audit(use);
  }

  #ruleFor({ client }: Operator, { robot, name }: Pick<Use, "robot" | "name">): DeclaredCommand & { control: Control } {
    if (!client || !this.#setup.lock.holds(client, robot))
      throw new EmberlinkError("not_allowed", `${NEEDS_CONTROL} ${robot} before using its controls`);
    // The receiver never gives `drive` a control, in any spelling.
    const rule = this.#setup.controls.commands(robot).find((command) => command.name === name);
    if (!rule?.control) throw new EmberlinkError("not_allowed", `${robot} declares no control "${name}"`);
    return { ...rule, control: rule.control };
  }
}
