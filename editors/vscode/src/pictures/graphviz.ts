/** The worker thread that runs Graphviz, so that a slow layout holds up no other extension. */
import { parentPort, workerData } from "node:worker_threads";
import { instance } from "@viz-js/viz";
import { layOut } from "./layout";
import type { Drawing } from "./scene";

void instance().then((viz) => parentPort?.postMessage(layOut(viz, workerData as Drawing)));
