export interface ServiceHost<Reply> {
  reply(message: Reply): void;
  onClose(listener: () => void): void;
  /** Wraps work that a timer starts, so that a failure ends only this service, and reaches its client. */
  guard(work: () => void): () => void;
}

/** Starts a service on a thread of the pool, and returns its handler. Its state lasts until its client closes it. */
export type Service<Setup, Request, Reply> = (setup: Setup, host: ServiceHost<Reply>) => (request: Request) => void;
