/** The main repairs, in the console of a node that owns none of the queues. */

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Broker, columnIs, confirm, consoleTest, follow, press, sees } from "./support.js";

const CLUSTER_SETTINGS = [
	`store.url=${process.env.SCRATCH_POSTGRES}&schema=repairs`,
	"cluster.listen=127.0.0.1:0",
	"cluster.lease_ms=10000",
];

async function drain(broker, name) {
	await broker.rest("POST", `nodes/${name}/drain`);
	for (let tries = 0; tries < 600; tries++) {
		const { items } = await broker.rest("GET", "nodes");
		if (items.find((node) => node.name === name).state === "drained") return;
		await setTimeout(100);
	}
	assert.fail(`${name} was not drained`);
}

async function repairQueue({ broker, page, visit, dialog }) {
	await broker.send("q", "a", "b", "c");
	await broker.rest("PUT", "topics/t/subscriptions/other");
	await broker.rest("PUT", "topics/t/subscriptions/wanted");
	await visit("queues/q");
	await sees(page, /Node broker-[23]/);

	await press(page, "Move…");
	await dialog.getByLabel("Type").selectOption("topic");
	await dialog.getByLabel("Target").fill("t");
	await dialog.locator("option[value=wanted]").waitFor({ state: "attached" });
	await dialog.getByLabel("Subscription").fill("wanted");
	await sees(dialog, "3 messages will move");
	await broker.send("q", "late");
	await confirm(page, "Move");
	await sees(page, /Moved 3 messages to .*wanted/);
	await columnIs(page, 4, ["late"]);
	assert.equal((await broker.rest("GET", "topics/t")).depth, 3);

	await press(page, "Undo…");
	await confirm(page, "Move back");
	await columnIs(page, 4, ["late", "a", "b", "c"]);

	await page.getByRole("row").last().getByRole("checkbox").check();
	await press(page, "Change priority…");
	await confirm(page, "Change priority");
	await columnIs(page, 4, ["c", "late", "a", "b"]);

	await press(page, "Delete…");
	await sees(dialog, "4 messages will go to the trash");
	await broker.send("q", "later");
	await confirm(page, "Delete");
	await columnIs(page, 4, ["later"]);

	await press(page, "Delete queue…");
	await sees(dialog, "It holds 1 message.");
	await broker.send("q", "last");
	await press(dialog, "Delete");
	await sees(dialog, "It holds 2 messages.");
	await confirm(page, "Delete");
	await sees(page, "Deleted the queue q.");
	await press(page, "Undo…");
	await confirm(page, "Restore");
	await columnIs(page, 4, ["later", "last"]);
}

async function retryDeadLetters({ broker, page }) {
	await broker.deadLetter("failing", "timeout", "a", "b");
	await follow(page, "Dead letters");
	await sees(page, "2 in DLQ");
	await press(page, "Retry");
	await sees(page, "Retried 2 messages.");
	assert.deepEqual(await broker.bodies("failing"), ["a", "b"]);
}

async function loseNodeOfMove({ broker, page, visit }, owners) {
	await broker.send("long", ...Array(5000).fill("m"));
	const { node } = await broker.rest("GET", "queues/long");
	const to = { type: "queue", name: "failing" };
	await broker.rest("POST", "queues/long/move", { to, auto_pause: true, rate: 20 });
	await visit("queues/long");
	await page.getByLabel("Progress").waitFor();

	await owners[node].end("SIGKILL");
	await sees(page, "No progress has been reported");
	await sees(page, /Moving \d+ of 5,000/);
	await page.getByLabel("Progress").waitFor({ timeout: 60_000 });
	await press(page, "Cancel job");
	await sees(page, /Cancelled. Moved \d+ of 5,000/);
}

consoleTest(
	"repairs go through a node that does not own the queue",
	async (fixture) => {
		const { broker } = fixture;
		const owners = Object.fromEntries(
			["broker-2", "broker-3"].map((name) => [
				name,
				new Broker(`${broker.directory}/${name}`, [...CLUSTER_SETTINGS, `node.name=${name}`]),
			]),
		);
		try {
			for (const owner of Object.values(owners)) await owner.start();
			await drain(broker, "broker-1");

			await repairQueue(fixture);
			await retryDeadLetters(fixture);
			await loseNodeOfMove(fixture, owners);
		} finally {
			for (const owner of Object.values(owners)) await owner.end("SIGKILL");
		}
	},
	{ settings: CLUSTER_SETTINGS },
);
