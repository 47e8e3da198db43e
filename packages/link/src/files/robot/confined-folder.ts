import { constants, type Stats } from "node:fs";
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { codeOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";

/** Linux's flag to hold a file without opening it, which for a FIFO would block and for a device could act. */
const O_PATH = 0o10000000;

/**
 * Runs `use` with a path that leads to one folder within `root`, whatever is renamed meanwhile. It follows no symbolic
 * link below `root`. Node has no `openat`, so each step starts from the last one's descriptor in /proc/self/fd.
 */
export async function inFolder<Result>(
  root: string,
  folders: readonly string[],
  missing: "create" | "refuse",
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  let held = await open(root, O_PATH | constants.O_DIRECTORY);
  try {
    for (const name of folders) {
      if (missing === "create") await makeFolder(`${pathOf(held)}/${name}`);
      const parent = held;
      held = await hold(pathOf(parent), name, "folder");
      await parent.close();
    }
    return await use(pathOf(held));
  } finally {
    await held.close();
  }
}

/** Runs `use` on an ordinary file in a folder from `inFolder`. The file that is checked is the one that is opened. */
export async function withFile<Result>(
  folder: string,
  name: string,
  use: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  const held = await hold(folder, name, "file");
  const file = await open(pathOf(held), "r").finally(() => held.close());
  return use(file).finally(() => file.close());
}

export async function makeFolder(path: string): Promise<void> {
  await mkdir(path).catch((error) => codeOf(error) === "EEXIST" || Promise.reject(error));
}

export function kindOf(stats: Stats): "file" | "folder" | "symbolic link" | "device, FIFO or socket" {
  if (stats.isSymbolicLink()) return "symbolic link";
  return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "device, FIFO or socket";
}

async function hold(folder: string, name: string, wanted: "file" | "folder"): Promise<FileHandle> {
  const held = await open(`${folder}/${name}`, O_PATH | constants.O_NOFOLLOW);
  const kind = await held.stat().then(kindOf, (error) => held.close().then(() => Promise.reject(error)));
  if (kind === wanted) return held;
  await held.close();
  const code = kind === "file" || kind === "folder" ? "bad_input" : "not_allowed";
  throw new EmberlinkError(code, `"${name}" on the robot is a ${kind}, and must be an ordinary ${wanted}`);
}

function pathOf({ fd }: FileHandle): string {
  return `/proc/self/fd/${fd}`;
}
