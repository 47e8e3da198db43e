import type { ComponentChildren, VNode } from "preact";
import { shortfallOf } from "./condition.js";
import type { RobotRow, StreamRow } from "./messages.js";
import { session } from "./page.js";
import { Thumbnail } from "./picture/picture-view.js";

const WEIGHTS = [0.25, 0.5, 1, 2, 3, 5, 10];

interface Props {
  readonly robot: RobotRow;
  readonly shown: string | undefined;
  show(stream: string): void;
}

function Stream({ robot, stream, shown, show }: Props & { readonly stream: StreamRow }): VNode {
  const { name, weight, paused, camera, limit } = stream;
  const disabled = !session.live || robot.link !== "up" || session.hello!.readOnly || !session.hasRole("driver");
  const change = (change: { weight?: number; paused?: boolean }): void =>
    session.send({ type: "stream", robot: robot.name, name, change });
  const step = (sign: string, verb: string, to: number | undefined): VNode => (
    <button
      type="button"
      aria-label={`${verb} the weight of ${name}`}
      disabled={disabled || to === undefined}
      onClick={() => change({ weight: to! })}
    >
      {sign}
    </button>
  );
  const shortfall = shortfallOf(stream);
  const several = robot.streams.length > 1;
  const state = paused ? "paused" : camera === "stalled" ? "stalled" : camera === "none" ? "no frames" : stream.format;
  return (
    <li class="row card-item stream">
      {several && (
        <button
          type="button"
          class="stream-choice"
          aria-label={`Show ${name}`}
          aria-pressed={name === shown}
          onClick={() => show(name)}
        >
          <Thumbnail robot={robot.name} stream={name} />
        </button>
      )}
      <div class="stream-name">
        <bdi>{name}</bdi>
        <span class={state === "stalled" ? "warn" : "muted"}>{state}</span>
        {limit === "cpu" && <span class="warn">limited by the robot's CPU</span>}
        {shortfall && <span class="warn">{shortfall.detail}</span>}
      </div>
      {several && (
        <fieldset class="row stream-weight" aria-label={`Weight of ${name}`}>
          {step("−", "Lower", WEIGHTS.filter((each) => each < weight).at(-1))}
          <span>×{weight}</span>
          {step("+", "Raise", WEIGHTS.filter((each) => each > weight).at(0))}
        </fieldset>
      )}
      <button
        type="button"
        aria-label={`${paused ? "Resume" : "Pause"} ${name}`}
        disabled={disabled}
        onClick={() => change({ paused: !paused })}
      >
        {paused ? "Resume" : "Pause"}
      </button>
    </li>
  );
}

export function Streams({ children, ...props }: Props & { readonly children: ComponentChildren }): VNode {
  return (
    <section class="card streams" aria-label="Streams">
      <header>
        <h2>Streams</h2>
        {props.robot.streams.length > 1 && <span class="muted">share the link by weight</span>}
      </header>
      <ul>
        {props.robot.streams.map((stream) => (
          <Stream key={stream.name} {...props} stream={stream} />
        ))}
      </ul>
      {children}
    </section>
  );
}
