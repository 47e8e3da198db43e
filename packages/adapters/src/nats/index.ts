export { Broker } from "./broker/broker.js";
export { Bucket, type BucketEntry } from "./broker/bucket.js";
export { WriteWindow } from "./broker/write-window.js";
export * from "./cluster.js";
export { ClusterMember } from "./cluster-member.js";
