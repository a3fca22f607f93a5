/** An Idempotency-Key belongs to one button or form, and is not reused for a later change. */

import assert from "node:assert/strict";
import { Relay } from "./relay.js";
import { chooseFile, consoleTest, press, sees } from "./support.js";

const BRIDGE = { url: "stomp://127.0.0.1:1", direction: "push", local: "out", remote: "far" };

function pressAndLose(relay, page, scope, name) {
	relay.losesAnswer = true;
	return Promise.all([page.waitForResponse((it) => it.status() === 502), press(scope, name)]);
}

consoleTest("a Pause after a lost answer and a resume is a new change", async (world) => {
	const { broker, page } = world;
	const offers = (name) => page.getByRole("button", { name, exact: true }).waitFor();
	await broker.rest("PUT", "bridges/b", BRIDGE);
	const relay = await Relay.open(broker, page);
	await page.goto(`${relay.url}/#/bridges`);
	const resumes = [() => press(page, "Resume"), () => broker.rest("POST", "bridges/b/resume")];

	for (const resume of resumes) {
		await pressAndLose(relay, page, page, "Pause");
		await offers("Resume");
		await resume();
	}
	await press(page, "Pause");

	await offers("Resume");
	assert.equal(new Set(relay.keys).size, 4);
});

consoleTest("a dialog keeps its key when a failed button goes", async (world) => {
	const { broker, page, dialog } = world;
	await broker.rest("PUT", "queues/q");
	await broker.rest("POST", "queues/q/pause", { scope: "consumers" });
	const relay = await Relay.open(broker, page);
	await page.goto(`${relay.url}/#/queues/q`);
	const resume = page.getByRole("button", { name: "Resume", exact: true, includeHidden: true });
	await page.route("**/resume", (route) => route.abort());
	await Promise.all([page.waitForEvent("requestfailed"), resume.click()]);
	await press(page, "Send a message…");
	await dialog.locator("textarea").first().fill("a");
	await pressAndLose(relay, page, dialog, "Send");

	await broker.rest("POST", "queues/q/resume");
	await resume.waitFor({ state: "detached" });
	await Promise.all([page.waitForResponse((it) => it.status() === 201), press(dialog, "Send")]);

	assert.deepEqual(await broker.bodies("q"), ["a"]);
});

consoleTest("an import can start over, and that can be repeated too", async (world) => {
	const { broker, page, dialog } = world;
	await broker.rest("PUT", "queues/q");
	const relay = await Relay.open(broker, page);
	await page.goto(`${relay.url}/#/queues/q`);
	await press(page, "Import…");
	await chooseFile(dialog, '{"body": "a"}\n{"body": "b"}\n');
	await pressAndLose(relay, page, dialog, "Import");
	await sees(dialog, "Lines 1 to 2 were imported earlier");
	await broker.rest("POST", "queues/q/purge?wait=20");

	await dialog.getByLabel("Start over").check();
	await sees(dialog, "2 messages will be imported");
	await pressAndLose(relay, page, dialog, "Import");
	await press(dialog, "Import");

	await sees(dialog, "Imported 2 messages");
	assert.deepEqual(await broker.bodies("q"), ["a", "b"]);
});
