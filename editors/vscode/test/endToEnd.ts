/** The tests in a real VS Code. Arguments name the scenarios to run; without any, all that test something run. */
import "./scenarios/install";
import "./scenarios/tour";
import "./scenarios/workspaces";
import "./scenarios/edits";
import "./scenarios/tests";
import "./scenarios/pictures";
import "./scenarios/changes";
import "./scenarios/rustAnalyzer";
import "./scenarios/manual";
import { runScenarios } from "./endToEnd/scenario";

// code-server is stopped when this process exits, which a signal would skip.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

runScenarios(process.argv.slice(2));
