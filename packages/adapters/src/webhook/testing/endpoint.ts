import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { AlertEvent } from "@emberlink/link";
import { onTestFinished } from "vitest";

export interface Post {
  readonly url: string | undefined;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  readonly alert: AlertEvent;
}

export interface TestEndpoint {
  readonly origin: string;
  readonly posts: Post[];
  /** The alerts that were answered with 200. */
  readonly accepted: AlertEvent[];
  /** Returns the status, or else `undefined` and does what it likes with the response. */
  answer(alert: AlertEvent, response: ServerResponse): number | undefined;
}

/** An HTTP server on loopback that records what is posted, closed after its test. */
export async function startEndpoint(answer: TestEndpoint["answer"] = () => 200): Promise<TestEndpoint> {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const alert = JSON.parse(body);
    endpoint.posts.push({ url: request.url, headers: request.headers, body, alert });
    const status = endpoint.answer(alert, response);
    if (status === 200) endpoint.accepted.push(alert);
    if (status !== undefined) response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const endpoint: TestEndpoint = { origin, posts: [], accepted: [], answer };
  return endpoint;
}
