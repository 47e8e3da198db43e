import { createHash } from "node:crypto";
import { EmberlinkError } from "@emberlink/protocol";
import { expect, test } from "vitest";
import type { Message, TransferRequest } from "../exchange/messages.js";
import { streamFile } from "./stream-file.js";

const file = (size: number): Message => ({ type: "file", size, version: "v1" });
const chunk = (text: string): Message => ({ type: "chunk", data: Buffer.from(text) });
const end = (text: string): Message => ({ type: "end", sha256: createHash("sha256").update(text).digest("hex") });

/** Each attempt gets its messages, and is then interrupted. */
async function run(...attempts: Message[][]) {
  const [requests, written]: [TransferRequest[], string[]] = [[], []];
  const open = (request: TransferRequest) => {
    const messages = attempts[requests.push(request) - 1]!;
    const receive = async () => messages.shift() ?? Promise.reject(new EmberlinkError("interrupted", "cut"));
    return { receive, send() {}, close() {}, ended: new AbortController().signal };
  };
  const write = async (data: Uint8Array) => void written.push(`${data}`);
  const error = await streamFile(open, "log", write, {}).catch(({ code }) => code);
  return { requests, written, error };
}

test("a streamed file resumes where it was cut, also between its last byte and its hash", async () => {
  expect(await run([file(4), chunk("ab")], [file(4), chunk("cd")], [file(4), end("abcd")])).toMatchObject({
    requests: [{ offset: 0 }, { offset: 2, version: "v1" }, { offset: 4, version: "v1" }],
    written: ["ab", "cd"],
    error: undefined,
  });
});

test.each([
  ["another hash", [chunk("cd"), end("abcX")], "file_changed"],
  ["too few bytes", [end("ab")], "file_changed"],
  ["too many bytes", [chunk("cd"), chunk("e"), end("abcde")], "bad_input"],
])("a streamed file with %s never gets its last bytes", async (_, rest, error) => {
  expect(await run([file(4), chunk("ab"), ...rest])).toMatchObject({ written: ["ab"], error });
});
