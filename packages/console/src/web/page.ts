// A page has one session and one drive controller, which last as long as it does.

import { DriveController } from "./drive/drive-controller.js";
import { PageSession } from "./session.js";

// The token is in the fragment, which is never sent to a server and so appears in no log.
export const link = new URLSearchParams(location.hash.slice(1));
export const session = new PageSession({
  token: link.get("token") ?? "",
  robot: link.get("robot"),
  embedded: "embedded" in document.body.dataset,
});
export const controller = new DriveController(session);
