import { stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { getFile, listFiles, prepareWrite, putFile, type TransferredFile } from "@emberlink/link";
import { encodePng, formatSize } from "@emberlink/media";
import { nameReplaceFlag, usageError } from "../flags.js";
import { writeToStderr } from "../terminal/stderr.js";
import { ignoreClosedPipe, writeToStdout } from "../terminal/stdout.js";
import { table } from "../terminal/table.js";
import { byteCount, duration, printable } from "../terminal/text.js";
import { showTransfer, type TransferFlags } from "./transfer-view.js";

const RESUMABLE = "stopped; run the same command again to resume";

type Flags = TransferFlags & { readonly json?: boolean; readonly replace?: boolean; readonly stream?: string };

export async function runLs(folder: string | undefined, flags: Flags): Promise<void> {
  const list = await showTransfer({ label: "ls", ifStopped: "stopped" }, flags, ({ open }, { signal }) =>
    listFiles(open, folder ?? "", signal),
  );
  const rows = list.entries.map(({ name, type, size, modifiedAtMs }) => [
    size,
    new Date(modifiedAtMs).toJSON()?.replace(/\.\d+Z$/, "Z"),
    type === "folder" ? `${name}/` : name,
  ]);
  const text = flags.json ? jsonText(list) : table(["Bytes", "Modified", "Name"], rows);
  await (text ? writeToStdout(`${text}\n`).catch(ignoreClosedPipe) : writeToStderr("The folder is empty.\n"));
  if (list.truncated) await writeToStderr(`The folder has more than these ${rows.length} entries.\n`);
}

export async function runGet(name: string, given: string, flags: Flags): Promise<void> {
  if (given === "-") throw usageError("a file is checked before it appears, so it cannot go to standard output");
  const isFolder = given.endsWith("/") || (await stat(given).catch(() => undefined))?.isDirectory();
  const local = isFolder ? join(given, basename(name)) : given;
  const file = await showTransfer({ label: name, ifStopped: RESUMABLE }, flags, ({ open }, options) =>
    getFile(open, { robot: flags.robot, name, local }, options),
  );
  await report(`Wrote ${local}`, file);
}

export async function runPut(local: string, given: string, flags: Flags): Promise<void> {
  const name = /(^|\/)\.$|\/$/.test(given) ? `${given.replace(/\/$/, "")}/${basename(local)}` : given;
  const file = await showTransfer({ label: name, ifStopped: RESUMABLE }, flags, ({ open }, options) =>
    putFile(open, { local, name }, { ...options, replace: flags.replace }),
  ).catch(nameReplaceFlag);
  await report(`The robot has ${name}`, file);
}

export async function runSnapshot(local: string, flags: Flags): Promise<void> {
  const extension = extname(local).toLowerCase();
  if (extension !== ".png" && extension !== ".raw")
    throw usageError(`a snapshot is lossless, so its file must end in .png or .raw, and ${local} does not`);
  const write = await prepareWrite(local, flags.replace === true).catch(nameReplaceFlag);
  const { data, ...frame } = await showTransfer({ label: local, ifStopped: "stopped" }, flags, (client, options) =>
    client.snapshot({ ...options, stream: flags.stream }),
  );
  await write(extension === ".png" ? await encodePng({ ...frame, data }) : data).catch(nameReplaceFlag);
  const what = `${formatSize(frame)} ${frame.pixelFormat} from ${frame.stream}, ${duration(frame.ageMs)} old on arrival`;
  if (flags.json) await writeToStdout(`${jsonText(frame)}\n`).catch(ignoreClosedPipe);
  else await writeToStderr(`${printable(`Wrote ${local}: ${what}`)}\n`);
}

/** JSON leaves some control characters as they are. */
function jsonText(value: object): string {
  return printable(JSON.stringify(value));
}

function report(outcome: string, { size, sha256 }: TransferredFile): Promise<void> {
  return writeToStderr(`${printable(outcome)}: ${byteCount(size)}, SHA-256 ${sha256}\n`);
}
