/** The Nodes page, on a cluster of three. */

import assert from "node:assert/strict";
import {
	accessibilityFaults,
	Broker,
	confirm,
	consoleTest,
	follow,
	press,
	sees,
} from "./support.js";

const CLUSTER_SETTINGS = [
	`store.url=${process.env.SCRATCH_POSTGRES}&schema=nodes`,
	"cluster.listen=127.0.0.1:0",
];

consoleTest(
	"a node is drained, resumed, lost and forgotten",
	async ({ broker, page, visit }) => {
		const others = ["broker-2", "broker-3"].map(
			(name) =>
				new Broker(`${broker.directory}/${name}`, [...CLUSTER_SETTINGS, `node.name=${name}`]),
		);
		const row = (name) => page.getByRole("row").filter({ hasText: name });
		try {
			for (const other of others) await other.start();
			for (const queue of ["orders", "payments", "stock"]) await others[0].send(queue, "a", "b");
			await visit("nodes");
			await sees(row("broker-1"), "(this one)");

			await press(row("broker-2"), "Drain…");
			await confirm(page, "Drain");
			await sees(row("broker-2"), "Drained");
			await others[1].end("SIGKILL");
			await sees(row("broker-3"), "Down");
			assert.deepEqual(await accessibilityFaults(page), []);
			if (process.env.PENSTOCK_SCREENSHOTS) {
				await page.screenshot({ path: `${process.env.PENSTOCK_SCREENSHOTS}/cluster.png` });
			}

			await follow(page, "Overview");
			await sees(page, "is down or cannot be reached");
			await visit("queues/orders");
			await sees(page, "Node broker-1");
			await follow(page, "Nodes");
			await press(row("broker-3"), "Forget…");
			await confirm(page, "Forget");
			await row("broker-3").waitFor({ state: "detached" });
			await press(row("broker-2"), "Resume");
			await sees(row("broker-2"), "Serving");
		} finally {
			for (const other of others) await other.end("SIGKILL");
		}
	},
	{ settings: CLUSTER_SETTINGS },
);
