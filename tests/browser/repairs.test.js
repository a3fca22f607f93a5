import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { columnIs, confirm, consoleTest, follow, PASSWORD, press, sees } from "./support.js";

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
	await sees(dialog, "2 messages will be deleted for good");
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

consoleTest("a test message keeps its types", async ({ broker, page, visit, dialog }) => {
	await broker.rest("PUT", "queues/q");
	await visit("queues/q");
	await press(page, "Send a message…");
	await dialog.getByLabel("Priority").selectOption("7");
	await dialog.getByLabel("Properties").fill("a = 1\noops");
	await press(dialog, "Send");
	await sees(dialog, "Line 2 of the properties has no name");
	await dialog.getByLabel("Properties").fill('n = 2\n\nzip=007\nok = true\ntext = "2"\nsum = a=b');
	await confirm(page, "Send");

	const [{ priority, properties }] = await broker.messages("q");
	assert.equal(priority, 7);
	assert.deepEqual(properties, { n: 2, zip: "007", ok: true, text: "2", sum: "a=b" });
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
	const type = async (...keys) => {
		for (const key of keys) await page.keyboard.press(key);
	};
	await type("Tab", "Tab", "Tab", "Enter");
	await sees(dialog, "Pause q");
	await type("Escape", "Enter");
	await sees(dialog, "Pause q");
	await type("ArrowDown", "Tab", "x", "Enter");

	await sees(page, "Consumers paused");
	assert.equal((await broker.rest("GET", "queues/q")).pause.reason, "x");
});

consoleTest("a connection can be closed", async ({ broker, page, visit }) => {
	await broker.send("q", "a");
	const socket = connect(broker.port, "127.0.0.1").resume();
	socket.write(`CONNECT\nlogin:admin\npasscode:${PASSWORD}\n\n\0`);
	socket.write("SUBSCRIBE\ndestination:/queue/q\nack:client\n\n\0");
	await visit("connections");
	await sees(page, "1 in flight");
	await press(page, "Close…");
	await Promise.all([once(socket, "close"), confirm(page, "Close connection")]);
	await sees(page, "No client is connected");
});
