/** A button acts once, however it is clicked. */

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { FaultProxy } from "./fault_proxy.js";
import { consoleTest, press, sees } from "./support.js";

/** Clicks twice on one spot, and lets the page show the first click's result in between. */
async function clickTwice(page, name, secondCount) {
	const box = await page.getByRole("button", { name, exact: true }).first().boundingBox();
	await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
	await Promise.all([page.locator("tr.gone").waitFor(), pause(250)]);
	await page.mouse.down({ clickCount: secondCount });
	await page.mouse.up({ clickCount: secondCount });
	await page.mouse.move(0, 0);
	await page.locator("tr.gone").waitFor({ state: "detached" });
}

consoleTest("a double click on a row's button leaves the next row alone", async (fixture) => {
	const { broker, page } = fixture;
	for (const name of ["a", "b", "c"]) {
		await broker.deadLetter(name, `cause ${name}`, "dead");
		await broker.rest("POST", `queues/${name}/pause`);
	}
	const proxy = await FaultProxy.open(broker, page);

	// The system reports the second click as part of a double click, or as one of its own.
	for (const secondCount of [2, 1]) await clickTwice(page, "Resume", secondCount);
	assert.equal(proxy.keys.length, 2);
	await broker.rest("POST", "queues/c/resume");
	await page.goto(`${proxy.url}/#/dead-letters`);
	for (const secondCount of [2, 1]) await clickTwice(page, "Retry", secondCount);

	await sees(page, "Retried 1 message");
	assert.equal(proxy.keys.length, 4);
	assert.equal((await broker.bodies("DLQ")).length, 1);
});

consoleTest("a key stays after a lost answer only for the same request", async (fixture) => {
	const { broker, page, dialog } = fixture;
	await broker.rest("PUT", "queues/q");
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/queues/q`);
	const sendAndLose = async (body) => {
		await dialog.locator("textarea").first().fill(body);
		await proxy.pressAndLose(dialog, "Send");
	};

	await press(page, "Send a message…");
	await sendAndLose("a");
	await dialog.getByLabel("Reason").fill("once more");
	await sendAndLose("a");
	await sendAndLose("b");
	await press(dialog, "Cancel");
	await press(page, "Send a message…");
	await sendAndLose("b");

	assert.deepEqual(await broker.bodies("q"), ["a", "b", "b"]);
});

consoleTest("a button without a dialog says that its change is in doubt", async (fixture) => {
	const { broker, page } = fixture;
	await broker.rest("PUT", "queues/q");
	await broker.rest("POST", "queues/q/pause");
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/queues/q`);
	// Block the queue's reload, so that the page keeps showing it as paused.
	await sees(page, "Resume");
	await page.route(/\/api\/v1\/queues\/q$/, (route) => route.abort());

	proxy.losesResponse = true;
	await press(page, "Resume");

	await sees(page, "may or may not have been made");
});
