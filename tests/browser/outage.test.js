/** The console while the store is unreachable. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { accessibilityFaults, consoleTest, follow, sees } from "./support.js";

const DATABASE = process.env.SCRATCH_POSTGRES;
const LOGIN = "shut_out";

function sql(statement) {
	execFileSync("psql", ["-Xq", "-v", "ON_ERROR_STOP=1", "-c", statement, DATABASE]);
}

sql(`CREATE ROLE ${LOGIN} LOGIN SUPERUSER`);

for (const [kind, more] of [
	["broker", []],
	["cluster", ["cluster.listen=127.0.0.1:0"]],
]) {
	consoleTest(
		`an operator who logs in to a ${kind} during an outage is told of it on every page`,
		async ({ broker, page, visit }) => {
			await broker.send("orders", "a", "b");
			sql(`ALTER ROLE ${LOGIN} NOLOGIN`);
			sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '${LOGIN}'`);
			while ((await fetch(`${broker.url}/readyz`)).ok) continue;

			await visit("");
			await sees(page.getByRole("alert"), "The store is away.");
			await sees(page.getByRole("alert"), "is not permitted to log in");
			assert.deepEqual(await accessibilityFaults(page), []);
			if (process.env.PENSTOCK_SCREENSHOTS) {
				await page.screenshot({ path: `${process.env.PENSTOCK_SCREENSHOTS}/outage-${kind}.png` });
			}
			await follow(page, "Connections");
			await sees(page.getByRole("alert"), "The store is away.");

			sql(`ALTER ROLE ${LOGIN} LOGIN`);
			await page.getByText("The store is away.").waitFor({ state: "detached" });
		},
		{
			settings: [`store.url=${DATABASE.replace("penstock@", `${LOGIN}@`)}&schema=${kind}`, ...more],
		},
	);
}
