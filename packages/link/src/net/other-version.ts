import { VERSION } from "@emberlink/protocol";

/** `who` is the other end, as in "the receiver". */
export function describeOtherVersion(who: string, version: number): string {
  const older = version < VERSION ? who : "this end";
  return `${who} speaks version ${version} of the wire and this end version ${VERSION}, so they cannot connect; upgrade Emberlink at ${older}`;
}
