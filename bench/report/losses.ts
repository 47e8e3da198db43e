import type { Figures } from "../measure/score.js";

// Differences within these are the noise between one run and the next.
const TIME_MARGIN = 0.02;
const TIME_MARGIN_MS = 2;
const PSNR_MARGIN_DB = 0.2;

/** The figures on which a rival does better, in words. */
export function lossesTo(rival: Figures, ours: Figures): string[] {
  const sooner = (time: (figures: Figures) => number): boolean =>
    time(rival) + Math.max(TIME_MARGIN_MS, TIME_MARGIN * time(rival)) < time(ours);
  const contests: [figure: string, lost: boolean][] = [
    ["age p50", sooner((figures) => figures.ageP50Ms)],
    ["age p95", sooner((figures) => figures.ageP95Ms)],
    ["PSNR", (rival.psnrDb ?? 0) > (ours.psnrDb ?? 0) + PSNR_MARGIN_DB],
    ["alerts p50", sooner((figures) => figures.alertP50Ms)],
    ["alerts p95", sooner((figures) => figures.alertP95Ms)],
    ["alerts lost", rival.alertsLost < ours.alertsLost],
    ["recovery", sooner((figures) => Math.max(0, ...figures.recoveriesMs))],
  ];
  return contests.filter(([, lost]) => lost).map(([figure]) => figure);
}
