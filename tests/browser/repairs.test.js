/** Repairing queues and subscriptions: move, copy, delete, retry, export and import. */

import assert from "node:assert/strict";
import { once } from "node:events";
import {
	chooseFile,
	columnIs,
	confirm,
	consoleTest,
	downloaded,
	follow,
	press,
	pressKeys,
	sees,
} from "./support.js";

consoleTest("a move can pause and restore both ends", async ({ broker, page, visit, dialog }) => {
	await broker.send("q", "a", "b", "c");
	await visit("queues/q");
	await page.getByRole("row").nth(2).getByRole("checkbox").check();
	await press(page, "Move…");
	await dialog.getByLabel("Target").fill("parked");
	await press(dialog, "Create it");
	await sees(dialog, "1 message will move");

	await dialog.getByLabel("Pause both, move, restore").uncheck();
	await sees(dialog, /is running/);
	assert.ok(await dialog.getByRole("button", { name: "Move" }).isDisabled());
	await dialog.getByLabel("Pause both, move, restore").check();
	await confirm(page, "Move");

	await sees(page, "Moved 1 message to parked");
	await columnIs(page, 4, ["a", "c"]);
	assert.deepEqual(await broker.bodies("parked"), ["b"]);
	assert.equal((await broker.rest("GET", "queues/parked")).state, "running");
});

consoleTest("a deletion keeps to the filter", async ({ broker, page, visit, dialog }) => {
	await broker.send("q", "keep", "drop 1", "drop 2");
	await visit("queues/q?text=drop");
	await press(page, "Delete…");
	await sees(dialog, "2 messages will go to the trash");
	await confirm(page, "Delete");
	await sees(page, "No message matches");
	assert.deepEqual(await broker.bodies("q"), ["keep"]);
});

consoleTest("a running job can be cancelled", async ({ broker, page, visit }) => {
	await broker.send("q", ...Array(90).fill("m"));
	await broker.rest("POST", "queues/q/purge", { rate: 1 });
	await visit("jobs");
	await press(page, "Cancel job");
	await sees(page, "Cancelled");
	assert.ok((await broker.bodies("q")).length > 0);
});

consoleTest("a subscription is repaired like a queue", async ({ broker, page, visit }) => {
	await broker.rest("PUT", "topics/t/subscriptions/audit");
	await broker.rest("POST", "topics/t/messages", [{ body: "a" }, { body: "b" }]);
	await visit("topics/t");
	await follow(page, "audit");
	await columnIs(page, 4, ["a", "b"]);
	await page.locator("tbody a").last().click();
	await sees(page, "Headers");
	await press(page, "Change priority…");
	await confirm(page, "Change priority");
	await columnIs(page, 4, ["b", "a"]);
});

consoleTest("a pause needs only the keyboard", async ({ broker, page, visit, dialog }) => {
	await broker.rest("PUT", "queues/q");
	await visit("queues/q");
	await sees(page, "No messages");
	await pressKeys(page, "Tab", "Tab", "Tab", "Enter");
	await sees(dialog, "Pause q");
	await pressKeys(page, "Escape", "Enter");
	await sees(dialog, "Pause q");
	await pressKeys(page, "ArrowDown", "Tab", "x", "Enter");

	await sees(page, "Consumers paused");
	assert.equal((await broker.rest("GET", "queues/q")).pause.reason, "x");
});

consoleTest("a connection can be closed", async ({ broker, page, visit }) => {
	await broker.send("q", "a");
	const socket = broker.consumer("q");
	await visit("connections");
	await sees(page, "1 in flight");
	await press(page, "Close…");
	await Promise.all([once(socket, "close"), confirm(page, "Close connection")]);
	await sees(page, "No client is connected");
});

consoleTest("a slow move is cancelled and undone", async ({ broker, page, visit, dialog }) => {
	const bodies = Array.from({ length: 90 }, (_, n) => `${n}`);
	await broker.send("q", ...bodies);
	await broker.rest("PUT", "topics/t/subscriptions/s");
	await visit("queues/q");
	await press(page, "Move…");
	await dialog.getByLabel("Type").selectOption("topic");
	await dialog.getByLabel("Target").fill("t");
	await dialog.getByLabel("Subscription").fill("s");
	await dialog.getByText("More options").click();
	await dialog.getByLabel("Messages a second").fill("1");
	await confirm(page, "Move");
	await page.getByLabel("Progress").waitFor();
	await press(page, "Cancel job");
	await sees(page, /Cancelled. Moved \d+ of 90/);

	await press(page, "Undo…");
	await confirm(page, "Move back");
	await sees(page, /Moved \d+ messages? to q\./);
	assert.deepEqual((await broker.bodies("q")).sort(), bodies.sort());
});

consoleTest(
	"a copy ends with what was skipped, and why",
	async ({ broker, page, visit, dialog }) => {
		await broker.send("q", "taken", "free");
		await broker.rest("POST", "queues/q/receive");
		await broker.rest("PUT", "queues/copies");
		await visit("queues/q");
		await press(page, "Copy…");
		await dialog.getByLabel("Target").fill("copies");
		await confirm(page, "Copy");
		await sees(page, "Copied 1 of 2 messages to copies. Skipped: 1 with a consumer.");
		assert.deepEqual(
			[await broker.bodies("q"), await broker.bodies("copies")],
			[["taken", "free"], ["free"]],
		);
	},
);

consoleTest("a scheduled message is delivered now", async ({ broker, page, visit }) => {
	const [id] = await broker.send("q", { body: "a", delay_ms: 600_000 });
	await visit(`queues/q/messages/${id}`);
	await press(page, "Deliver now…");
	await confirm(page, "Deliver now");
	await columnIs(page, 3, ["Ready "]);
});

consoleTest("one click retries one group of dead letters", async ({ broker, page, visit }) => {
	await broker.deadLetter("q", "<b>bad JSON", "a", "b");
	await broker.deadLetter("q", "timeout", "c");
	await visit("dead-letters");
	await follow(page, "2 in DLQ");
	await columnIs(page, 4, ["a", "b"]);
	await page.goBack();

	await press(page.getByRole("row", { name: /timeout/ }), "Retry");
	await sees(page, "Retried 1 message");
	assert.deepEqual([await broker.bodies("q"), await broker.bodies("DLQ")], [["c"], ["a", "b"]]);
});

consoleTest(
	"a selection is exported, and imported past a bad line",
	async ({ broker, page, visit, dialog }) => {
		const [, id] = await broker.send("q", "a", { body: "b", priority: 7 });
		await visit("queues/q");
		await page.getByLabel(`Select message ${id}`).check();
		await press(page, "Export…");
		await sees(dialog, "1 message will be exported");
		const file = await downloaded(page, () => confirm(page, "Download"));

		await press(page, "Import…");
		await chooseFile(dialog, `\ufeff${file}oops\r\n`);
		await sees(dialog, "Nothing was imported. Line 2:");
		await dialog.getByLabel("Skip bad lines").check();
		await sees(dialog, "1 message will be imported");
		await press(dialog, "Import");
		await sees(dialog, "Imported 1 message. Lines skipped: 1.");
		await confirm(page, "Close");
		await columnIs(page, 4, ["b", "b", "a"]);
	},
);

consoleTest("a list comes whole as CSV", async ({ broker, page, visit }) => {
	await broker.send("q", ...Array(1500).fill("=1+1"));
	await visit("queues/q");
	await press(page, "CSV…");
	const lines = `${await downloaded(page, () => confirm(page, "Download"))}`.trim().split("\r\n");
	assert.equal(lines.length, 1501);
	assert.match(lines[1500], /,"'=1\+1",/);
});
