import { parentPort } from "node:worker_threads";
import { type EmberFrame, type EmberJob, EmberStreamEncoder } from "@emberlink/codec";

const encoder = new EmberStreamEncoder();
const post = (message: EmberFrame | Uint8Array): void => parentPort!.postMessage(message);
parentPort!.on("message", (job: EmberJob) => post(encoder.encode(job, post)));
