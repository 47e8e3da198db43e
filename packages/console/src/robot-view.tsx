import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { AlertList } from "./alerts/alert-list.js";
import { Banner } from "./banner.js";
import { conditionOf } from "./condition.js";
import { DrivePanel } from "./drive/drive-panel.js";
import type { Driver } from "./drive/driver.js";
import { LinkPlots } from "./history/link-plots.js";
import { spanOf } from "./history/span.js";
import { Telemetry } from "./history/telemetry.js";
import { Timeline } from "./history/timeline.js";
import type { RobotRow } from "./messages.js";
import type { Detail } from "./mirror.js";
import { PictureView } from "./picture/picture-view.js";
import { Streams } from "./streams.js";
import { useSession } from "./use-session.js";

const NO_DETAIL: Detail = { robot: "", values: new Map(), timeline: new Map(), series: new Map() };

interface Props {
  readonly robot: RobotRow;
  readonly driver: Driver;
  /** Stands beside the picture. */
  readonly children: ComponentChildren;
}

/** One robot in full. */
export function RobotView({ robot, driver, children }: Props): VNode {
  const { live, outage, nowMs, mirror, gallery, hello } = useSession();
  const [chosen, choose] = useState<string>();
  const stream = robot.streams.find(({ name }) => name === chosen) ?? robot.streams[0];
  const name = stream?.name ?? "";
  useLayoutEffect(() => {
    driver.shownStream = stream?.name;
  });
  const detail = mirror.detail?.robot === robot.name ? mirror.detail : NO_DETAIL;
  const span = useMemo(() => spanOf(detail, nowMs, hello!.historyMs), [detail, Math.floor(nowMs / 1000)]);
  const captured = gallery.get({ robot: robot.name, stream: name })?.captured ?? null;
  return (
    <main class="robot">
      <div class="pictures">
        <PictureView robot={robot.name} stream={name} title={name || "Picture"} subtitle={stream?.format} controls>
          <Banner condition={conditionOf(outage, robot, stream, captured, nowMs)} />
        </PictureView>
        {children}
      </div>
      <div class="side">
        <AlertList />
        {robot.drive && <DrivePanel driver={driver} robot={robot} />}
        <Telemetry detail={detail} span={span} current={live && robot.link === "up"} />
        {stream && <Streams robot={robot} shown={name} show={choose} />}
      </div>
      <section class="card history" aria-label="Link">
        <LinkPlots robot={robot} series={detail.series.get(null)} span={span} />
        <Timeline detail={detail} span={span} />
      </section>
    </main>
  );
}
