import type { VNode } from "preact";
import { Banner } from "./banner.js";
import { conditionOf, shortfallOf } from "./condition.js";
import { ConnectScreen } from "./connect-screen.js";
import { FrozenGuard } from "./frozen-guard.js";
import { link, session } from "./page.js";
import { PictureView } from "./picture/picture-view.js";

/** One stream alone, for an iframe. It shows no other than the one that its link names. */
export function EmbeddedView(): VNode {
  const { hello, outage, nowMs, pictureStore, robotRow: robot } = session;
  if (hello!.user.role !== "viewer") {
    const text = "Everyone who can open the outer page can read this link, so it must not be one that can drive.";
    return <ConnectScreen heading="Only a viewer's link can be embedded" text={text} />;
  }
  if (!robot && session.subject !== undefined)
    return <ConnectScreen heading="The robot is at another receiver" text="It is shown here again if it returns." />;
  if (!robot) {
    const text =
      "It has not connected, or is not one of this link's. With several robots, add &robot=NAME to the link.";
    return <ConnectScreen heading="There is no such robot" text={text} />;
  }
  const name = link.get("stream") ?? robot.streams[0]?.name ?? "";
  const stream = robot.streams.find((each) => each.name === name);
  if (!stream && robot.link === "up")
    return <ConnectScreen heading="There is no such stream" text="Check the name after &stream= in the link." />;
  const captured = pictureStore.get({ robot: robot.name, stream: name })?.captured ?? null;
  return (
    <main class="embedded">
      <PictureView
        robot={robot.name}
        stream={name}
        title={robot.name || "No robot yet"}
        subtitle={name}
        caution={shortfallOf(stream)?.title}
      >
        <Banner condition={conditionOf(outage, robot, stream, captured, nowMs)} />
      </PictureView>
      <FrozenGuard />
    </main>
  );
}
