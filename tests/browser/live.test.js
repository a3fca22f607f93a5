/** Pages update without a reload, and without disturbing the user. */

import assert from "node:assert/strict";
import { columnIs, consoleTest, press, sees } from "./support.js";

consoleTest("an update comes by an event, with no timer", async ({ broker, page, visit }) => {
	// Disable polling, which is the console's only timeout of this length.
	await page.addInitScript(() => {
		const original = setTimeout;
		globalThis.setTimeout = (task, ms) => (ms >= 5000 ? 0 : original(task, ms));
	});
	await broker.send("q", "a");
	await visit("queues/q");
	await columnIs(page, 4, ["a"]);
	await broker.send("q", "b");
	await columnIs(page, 4, ["a", "b"]);
});

consoleTest(
	"the row under the pointer stays, and shows its new numbers",
	async ({ broker, page, visit }) => {
		await broker.send("big", "1", "2");
		await broker.send("small", "1");
		await visit("destinations?sort=-depth");
		const link = page.getByRole("link", { name: "big" });
		await link.hover();
		const before = await link.boundingBox();

		await broker.send("new", ...Array(9).fill("m"));
		await broker.send("small", "2", "3");
		await columnIs(page, 4, ["2", "3"]);
		for (const [verb, state] of [
			["pause", "visible"],
			["resume", "detached"],
		]) {
			await broker.rest("POST", `broker/${verb}`);
			await page.getByText("Whole broker").waitFor({ state });
			await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
			const { y } = await link.boundingBox();
			assert.ok(Math.abs(y - before.y) < 1, `at ${verb}, it went from ${before.y} to ${y}`);
		}

		await page.mouse.move(0, 0);
		await columnIs(page, 1, ["new", "small", "big"]);
	},
);

consoleTest(
	"an update drops no selection and closes no dialog",
	async ({ broker, page, visit, dialog }) => {
		const [, id] = await broker.send("q", "a", "b");
		await visit("queues/q");
		await page.getByLabel(`Select message ${id}`).check();
		await broker.rest("POST", "queues/q/purge?wait=9", { filter: { text: "a" } });
		await page.locator("tr.gone").waitFor();
		await page.mouse.move(0, 0);
		await broker.send("q", { body: "urgent", priority: 9 });
		await columnIs(page, 4, ["urgent", "b"]);
		assert.ok(await page.getByLabel(`Select message ${id}`).isChecked());

		await press(page, "Move them…");
		await dialog.getByLabel("Target").fill("half typed");
		await broker.rest("POST", "queues/q/pause");
		await sees(page, "Paused by admin");
		assert.equal(await dialog.getByLabel("Target").inputValue(), "half typed");
	},
);

consoleTest("the charts follow the traffic", async ({ broker, page, visit }) => {
	await broker.send("q", "a");
	await visit("queues/q?tab=traffic");
	await page.getByLabel("Period").selectOption("day");
	await broker.send("q", "b", "c");
	await sees(page.getByRole("figure").first(), /^\s*3$/);
	assert.equal(await page.locator("figure canvas").count(), 4);

	const withConsumer = page.getByRole("figure").filter({ hasText: "Time with the consumer" });
	await sees(withConsumer, "Longest –");
	const { lease } = await broker.rest("POST", "queues/q/receive", {});
	await broker.rest("POST", "queues/q/settle", { lease, outcome: "ack" });
	await sees(withConsumer, /Longest [\d.]+ m?s/);
});
