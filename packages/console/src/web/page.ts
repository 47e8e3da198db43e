// A page has one session and one drive controller, which last as long as it does.

import { DriveController } from "./drive/drive-controller.js";
import { PageSession } from "./session.js";

// The token is in the fragment, which is never sent to a server and so appears in no log.
export const link = new URLSearchParams(location.hash.slice(1));
const embedding = "embedded" in document.body.dataset ? { robot: link.get("robot") } : undefined;
export const session = new PageSession(link.get("token") ?? "", embedding);
export const controller = new DriveController(session);
