import { parentPort } from "node:worker_threads";
import { type EmberJob, EmberStreamEncoder } from "@emberlink/codec";

const encoder = new EmberStreamEncoder();
parentPort!.on("message", (job: EmberJob) => parentPort!.postMessage(encoder.encode(job)));
