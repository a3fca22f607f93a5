/** An Idempotency-Key belongs to one button or form, and is not reused for a later change. */

import assert from "node:assert/strict";
import { FaultProxy } from "./fault_proxy.js";
import { chooseFile, consoleTest, OFFLINE_BRIDGE, press, sees } from "./support.js";

consoleTest("a Pause after a lost answer and a resume is a new change", async (fixture) => {
	const { broker, page } = fixture;
	const offers = (name) => page.getByRole("button", { name, exact: true }).waitFor();
	await broker.rest("PUT", "bridges/b", OFFLINE_BRIDGE);
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/bridges`);
	const resumes = [() => press(page, "Resume"), () => broker.rest("POST", "bridges/b/resume")];

	for (const resume of resumes) {
		await proxy.pressAndLose(page, "Pause");
		await offers("Resume");
		await resume();
	}
	await press(page, "Pause");

	await offers("Resume");
	assert.equal(new Set(proxy.keys).size, 4);
});

consoleTest("a dialog keeps its key when a failed button goes", async (fixture) => {
	const { broker, page, dialog } = fixture;
	await broker.rest("PUT", "queues/q");
	await broker.rest("POST", "queues/q/pause", { scope: "consumers" });
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/queues/q`);
	const resume = page.getByRole("button", { name: "Resume", exact: true, includeHidden: true });
	await page.route("**/resume", (route) => route.abort());
	await Promise.all([page.waitForEvent("requestfailed"), resume.click()]);
	await press(page, "Send a message…");
	await dialog.locator("textarea").first().fill("a");
	await proxy.pressAndLose(dialog, "Send");

	await broker.rest("POST", "queues/q/resume");
	await resume.waitFor({ state: "detached" });
	await Promise.all([page.waitForResponse((it) => it.status() === 201), press(dialog, "Send")]);

	assert.deepEqual(await broker.bodies("q"), ["a"]);
});

consoleTest("an import can start over, and that can be repeated too", async (fixture) => {
	const { broker, page, dialog } = fixture;
	await broker.rest("PUT", "queues/q");
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/queues/q`);
	await press(page, "Import…");
	await chooseFile(dialog, '{"body": "a"}\n{"body": "b"}\n');
	await proxy.pressAndLose(dialog, "Import");
	await sees(dialog, "Lines 1 to 2 were imported earlier");
	await broker.rest("POST", "queues/q/purge?wait=20");

	await dialog.getByLabel("Start over").check();
	await sees(dialog, "2 messages will be imported");
	await proxy.pressAndLose(dialog, "Import");
	await press(dialog, "Import");

	await sees(dialog, "Imported 2 messages");
	assert.deepEqual(await broker.bodies("q"), ["a", "b"]);
});
