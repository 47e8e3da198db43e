import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { AlertList } from "./alerts/alert-list.js";
import { ConnectScreen } from "./connect-screen.js";
import { DemoBeside, DemoPanel } from "./demo/demo-panel.js";
import { EmbeddedView } from "./embedded-view.js";
import { Fleet } from "./fleet/fleet.js";
import { RobotElsewhere } from "./fleet/robot-elsewhere.js";
import { FrozenGuard } from "./frozen-guard.js";
import { Header } from "./header.js";
import { link, session } from "./page.js";
import type { PanelProps } from "./panel.js";
import { ReplayLog } from "./replay/replay-log.js";
import { ReplayPanel } from "./replay/replay-panel.js";
import { worstFirst } from "./robot-summaries.js";
import { RobotView } from "./robot-view.js";
import { search } from "./search.js";
import { Watchers } from "./team/watchers.js";
import { useRedraw } from "./use-redraw.js";

const CONNECT_SCREENS = {
  none: ["Connecting…", "This page is waiting for the receiver, and keeps trying."],
  unknown: [
    "This address has no valid token",
    "Open the whole link that you were given, or ask for a new one. Where emberlink names a file when it starts, put that file's text after #token=.",
  ],
  other_receiver: [
    "This receiver has a token of its own",
    "Open the link that this receiver printed, or go back. A link from emberlink user add signs in at every receiver.",
  ],
  named_users: [
    "This console has named users",
    "Its single token no longer signs in. Ask for a link of your own, which emberlink user add makes.",
  ],
  expired: ["This link has expired", "Ask for a new one."],
  full: ["The console is full", "It has as many viewers as it takes. This page joins when one has left."],
} as const;

export function App(): VNode {
  useRedraw((redraw) => session.subscribe(redraw), []);
  const { hello, replica, notice } = session;
  const { refusal } = session.connection;
  const alerts = replica.alerts.size;
  const title = [
    alerts > 0 && `(${alerts})`,
    hello?.mode === "replay" && "REPLAY ·",
    session.subject && `${session.subject} ·`,
    "Emberlink",
  ]
    .filter(Boolean)
    .join(" ");
  useLayoutEffect(() => {
    document.title = title;
  }, [title]);

  if (!hello || refusal) {
    const isFromPeer = refusal === "unknown" && link.has("robot") && !link.has("token") && !session.embedding;
    const [heading, text] = CONNECT_SCREENS[isFromPeer ? "other_receiver" : (refusal ?? "none")];
    return (
      <ConnectScreen {...{ heading, text }}>
        {!session.embedding && (
          <p class="warn" role="status">
            {session.unsentStops.value.length > 0
              ? "Stop NOT sent. This tab sends it once it is let in."
              : "This page cannot stop a robot."}
          </p>
        )}
      </ConnectScreen>
    );
  }
  if (session.embedding) return <EmbeddedView />;

  const { robotRow: robot, subject } = session;
  const robots = worstFirst();
  const summary = subject === undefined ? undefined : robots.find(({ name }) => name === subject);
  const matches = search(summary ? "" : session.search, robots);
  // Only a panel knows the shape of its mode's state.
  const props: PanelProps<never> = {
    state: replica.modeState as never,
    act: (action) => session.send({ type: "act", action }),
  };
  const [demo, replay] = [hello.mode === "demo", hello.mode === "replay"];
  const panel = (demo || replay) && (
    <div class="panel">{demo ? <DemoPanel {...props} /> : <ReplayPanel {...props} />}</div>
  );
  const log = replay && <ReplayLog {...props} />;
  return (
    <div class="console" data-mode={hello.mode}>
      <Header robots={robots} robot={summary} />
      {robot ? (
        <RobotView
          key={robot.name}
          {...{ robot, panel, log }}
          beside={demo && <DemoBeside robot={robot.name} state={props.state} />}
        />
      ) : (
        <main class="overview">
          {panel}
          {summary ? <RobotElsewhere robot={summary} /> : <Fleet robots={robots} found={matches.robots} />}
          <div class="side">
            <div class="lists">
              {log}
              <AlertList only={matches.hasAlert} />
              <Watchers />
            </div>
          </div>
        </main>
      )}
      {notice && (
        <p class="notice" role="alert">
          {notice}
        </p>
      )}
      <FrozenGuard />
    </div>
  );
}
