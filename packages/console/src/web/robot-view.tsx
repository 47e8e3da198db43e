import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { AlertList } from "./alerts/alert-list.js";
import { Banner } from "./banner.js";
import { conditionOf, shortfallOf } from "./condition.js";
import { ControlList } from "./controls/control-list.js";
import { DrivePanel } from "./drive/drive-panel.js";
import { Downloads } from "./files/downloads.js";
import { PhotoButton } from "./files/photo-button.js";
import { SharedFolder } from "./files/shared-folder.js";
import { LinkPlots } from "./history/link-plots.js";
import { spanOf } from "./history/span.js";
import { Telemetry } from "./history/telemetry.js";
import { Timeline } from "./history/timeline.js";
import { Topics } from "./history/topics.js";
import type { RobotRow } from "./messages.js";
import { controller, session } from "./page.js";
import { Paths } from "./paths.js";
import { PictureView } from "./picture/picture-view.js";
import type { ShownPicture } from "./picture/shown-picture.js";
import { ThermalControls } from "./picture/thermal.js";
import { isThermal } from "./picture/use-picture.js";
import { emptyDetail } from "./state-replica.js";
import { Streams } from "./streams.js";
import { Watchers } from "./team/watchers.js";

const NO_DETAIL = emptyDetail("");

interface Props {
  readonly robot: RobotRow;
  /** A second picture. */
  readonly beside: ComponentChildren;
  /** The controls of the demo or the replay, which go under the picture. */
  readonly panel: ComponentChildren;
  /** The replay's lists. They go above the open alerts, which come and go as it seeks. */
  readonly log: ComponentChildren;
}

/** The shape that the layout leaves room for. It is kept while the robot is driven, or a camera that changed size would move the pad. */
function useLayoutRatio(picture: ShownPicture | undefined): number {
  const ratio = useRef(4 / 3);
  if (picture && !controller.drive.deflection) ratio.current = picture.width / picture.height;
  return ratio.current;
}

/** One robot in full. */
export function RobotView({ robot, beside, panel, log }: Props): VNode {
  const { live, outage, nowMs, replica, pictureStore, hello } = session;
  const [chosen, choose] = useState<string>();
  const stream = robot.streams.find(({ name }) => name === chosen) ?? robot.streams[0];
  const name = stream?.name ?? "";
  useLayoutEffect(() => {
    controller.shownStream = stream?.name;
  });
  const detail = replica.detail?.robot === robot.name ? replica.detail : NO_DETAIL;
  const span = useMemo(() => spanOf(detail, nowMs, hello!.historyMs), [detail, Math.floor(nowMs / 1000)]);
  const picture = pictureStore.get({ robot: robot.name, stream: name });
  return (
    <main class="robot" style={{ "--layout-ratio": useLayoutRatio(picture) }}>
      <div class="pictures">
        <PictureView
          robot={robot.name}
          stream={name}
          title={name || "Picture"}
          subtitle={stream?.format}
          caution={shortfallOf(stream)?.title}
          action={stream && <PhotoButton robot={robot} stream={name} />}
        >
          <Banner condition={conditionOf(outage, robot, stream, picture?.captured ?? null, nowMs)} />
        </PictureView>
        {beside}
      </div>
      {panel}
      <div class="side">
        {robot.drive && <DrivePanel robot={robot} />}
        <div class="lists">
          {log}
          <AlertList />
          {detail.controls.size > 0 && <ControlList robot={robot} detail={detail} />}
          {robot.paths.length > 0 && <Paths paths={robot.paths} />}
          {stream && (
            <Streams robot={robot} shown={name} show={choose}>
              {picture && isThermal(picture) && <ThermalControls picture={picture} />}
            </Streams>
          )}
          <SharedFolder robot={robot} />
          <Downloads />
          {detail.topics.size > 0 && <Topics topics={detail.topics} current={live && robot.link === "up"} />}
          <Watchers robot={robot.name} />
          <Telemetry detail={detail} span={span} current={live && robot.link === "up"} />
        </div>
      </div>
      <section class="card history" aria-label="Link">
        <LinkPlots robot={robot} stream={name} series={detail.series.get(null)} span={span} />
        <Timeline detail={detail} span={span} bonded={robot.paths.length > 1} />
      </section>
    </main>
  );
}
