import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { DEFAULT_FPS, type SourceOptions } from "../options.js";
import { pacedSource } from "../paced.js";
import type { Source } from "../source.js";
import { reading } from "../unreadable.js";
import { decodeImage } from "./decode.js";

export function isImageName(name: string): boolean {
  return /\.(png|jpe?g|tiff?|pgm)$/i.test(name);
}

/** The images in a folder as a person would order them: `frame2` before `Frame10`. */
export function imagesIn(folder: string): string[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const paths = reading(folder, () =>
    readdirSync(folder)
      .filter((name) => isImageName(name) && !name.startsWith("."))
      .sort(compare)
      .map((name) => join(folder, name))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile()),
  );
  if (paths.length > 0) return paths;
  throw new EmberlinkError(
    "source_failed",
    `There is no PNG, JPEG, TIFF or PGM image in ${folder}. Give --source the folder that holds the images itself.`,
  );
}

/** Plays images in turn, decoding each while the one before is showing. */
export function slideshowSource(paths: readonly string[], options: SourceOptions): Source {
  let latest: { readonly path: string; readonly frame: Frame } | undefined;
  const frameAt = async (index: number): Promise<Frame | undefined> => {
    if (index >= paths.length && !options.loop) return undefined;
    const path = paths[index % paths.length]!;
    if (latest?.path !== path) latest = { path, frame: await decodeImage(path, options) };
    return latest.frame;
  };
  return pacedSource(frameAt, options.fps ?? DEFAULT_FPS);
}
