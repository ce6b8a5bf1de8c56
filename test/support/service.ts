export { APPS, type App, fixture, lineOf, markIn, SHOP_BUG, seccomp, UVICORN_WORKER } from "./services/apps.js";
export { type ComposeService, startCompose } from "./services/compose.js";
export { type ContainerOptions, type ContainerService, startContainer } from "./services/container.js";
export { type DeploymentOptions, type DeploymentService, startDeployment } from "./services/deployment.js";
export { type Reply, workerOf } from "./services/http.js";
export { type LocalService, startLocal } from "./services/local.js";
export { startReplicas } from "./services/replicas.js";
export type { Service } from "./services/shape.js";
