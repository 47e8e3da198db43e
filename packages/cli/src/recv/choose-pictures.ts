import type { Receiver } from "@emberlink/api";
import type { PictureChoice } from "@emberlink/link";
import type { Display } from "../terminal/display.js";

/** Narrows the receiver to the chosen pictures. A name that matches nothing may yet appear, so that is only logged. */
export function choosePictures(
  receiver: Receiver,
  choice: PictureChoice,
  display: Display,
): Pick<Receiver, "pictures"> {
  let told: string | undefined;
  receiver.on("status", ({ robot, streams }) => {
    const names = streams.map(({ name }) => name);
    if (choice.stream === undefined || names.length === 0 || names.includes(choice.stream)) return;
    const message = `--frames-out waits for the stream ${choice.stream}; ${robot} has ${names.join(", ")}`;
    if (message !== told) display.log(message);
    told = message;
  });
  return { pictures: (options) => receiver.pictures({ ...options, ...choice }) };
}
