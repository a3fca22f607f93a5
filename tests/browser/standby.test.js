/** What a browser shows of a standby. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { accessibilityFaults, consoleTest, sees } from "./support.js";

/** Starts a standby on the broker's data directory, and returns it with its console's address. */
async function startStandby(broker) {
	const words = broker.process.spawnargs.slice(1);
	const standby = spawn(broker.process.spawnfile, [...words, "--standby"], {
		env: { ...process.env, XDG_RUNTIME_DIR: broker.directory },
		stdio: ["ignore", "pipe", "inherit"],
	});
	for await (const line of createInterface(standby.stdout)) {
		const url = /Probes +(\S+)/.exec(line)?.[1];
		if (url) return { standby, url };
	}
	throw new Error("The standby did not start.");
}

consoleTest(
	"a standby says so in both languages, and its page becomes the console at a takeover",
	async ({ broker, page }) => {
		const { standby, url } = await startStandby(broker);
		try {
			await page.goto(url);
			await sees(page, "This Penstock broker is a standby");
			await sees(page.locator("[lang=ja]"), "スタンバイです");
			assert.deepEqual(await accessibilityFaults(page), []);
			if (process.env.PENSTOCK_SCREENSHOTS) {
				await page.screenshot({ path: `${process.env.PENSTOCK_SCREENSHOTS}/standby.png` });
			}

			await broker.end("SIGTERM");

			await page.getByRole("button", { name: "Log in" }).waitFor();
		} finally {
			standby.kill();
			await once(standby, "exit");
		}
	},
);
