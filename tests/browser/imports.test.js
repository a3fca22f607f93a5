/** The dialogs that upload a file: importing messages and applying definitions. */

import assert from "node:assert/strict";
import { utimes, writeFile } from "node:fs/promises";
import { FaultProxy } from "./fault_proxy.js";
import { chooseFile, consoleTest, press, sees } from "./support.js";

const linesOf = (bodies) => bodies.map((body) => `${JSON.stringify({ body })}\n`).join("");

consoleTest("an import goes on after Cancel, a reload and a limit", async (fixture) => {
	const { broker, page, dialog } = fixture;
	const depth = async () => (await broker.rest("GET", "queues/q")).depth;
	// A batch has 4 MiB, so this file takes three batches.
	const file = `${broker.directory}/big.jsonl`;
	await writeFile(file, linesOf(Array(110).fill("x".repeat(100_000))));
	await broker.rest("PUT", "queues/q", { max_messages: 100 });
	const proxy = await FaultProxy.open(broker, page);
	await page.goto(`${proxy.url}/#/queues/q`);
	const choose = async () => {
		await press(page, "Import…");
		await dialog.locator("[type=file]").setInputFiles(file);
		await dialog.getByLabel("Import in batches").check();
	};

	await choose();
	proxy.stallsAfter = 6_000_000;
	await press(dialog, "Import");
	await page.locator("tbody tr").first().waitFor({ state: "attached" });
	await press(dialog, "Cancel");
	const came = await depth();
	await sees(dialog, `Cancelled after line ${came}, with ${came} messages imported`);

	await page.reload();
	await choose();
	await sees(dialog, `${110 - came} messages will be imported`);
	await press(dialog, "Import");
	await sees(dialog, "max_messages = 100");
	await broker.rest("PATCH", "queues/q", { max_messages: 1000 });
	await press(dialog, "Import");

	await sees(dialog, "Imported 110 messages");
	assert.equal(await depth(), 110);
});

consoleTest("an import follows a pause, and says how many were kept", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	await broker.rest("PUT", "queues/q", { max_messages: 3, limit_behavior: "remove_oldest" });
	await broker.send("q", "old");
	await broker.rest("POST", "queues/q/pause");
	await visit("queues/q");
	await press(page, "Import…");
	await chooseFile(dialog, linesOf([..."0123456789"]));
	await sees(dialog, "is paused");

	await broker.rest("POST", "queues/q/resume");
	await sees(dialog, "10 messages will be imported");
	await press(dialog, "Import");

	await sees(dialog, "Kept 3 of 10 messages");
	await sees(dialog, "Other messages removed to make room: 1");
});

consoleTest("a large, empty or since edited file of definitions is reported", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const queues = (length) =>
		JSON.stringify({ destinations: Array.from({ length }, (_, n) => ({ name: `q${n}` })) });
	const file = `${broker.directory}/definitions.json`;
	await visit("settings");
	await press(page, "Apply a file…");

	await chooseFile(dialog, "");
	await sees(dialog, "is empty");
	await chooseFile(dialog, queues(1003));
	await sees(dialog, "3 more are not listed");
	await writeFile(file, queues(251));
	await dialog.locator("[type=file]").setInputFiles(file);
	await sees(dialog, "Definitions to change: 251");
	assert.equal(await dialog.getByRole("listitem").count(), 251);

	await writeFile(file, queues(2));
	await utimes(file, 0, 1);
	await press(dialog, "Apply");
	await sees(dialog, "has changed or gone since it was chosen");
	await dialog.locator("[type=file]").setInputFiles(file);
	await sees(dialog, "Definitions to change: 2.");
	await press(dialog, "Apply");
	await sees(dialog, "Definitions changed: 2.");
});

consoleTest("definitions are confirmed again if the broker has changed", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const limitOfA = async () => (await broker.rest("GET", "definitions")).destinations
		.find(({ name }) => name === "a").attributes.max_messages;
	await broker.rest("PUT", "queues/a", { max_messages: 5 });
	await visit("settings");
	await press(page, "Apply a file…");
	const destinations = [{ name: "a", max_messages: 5 }, { name: "b" }];
	await chooseFile(dialog, JSON.stringify({ destinations }));
	await sees(dialog, "Definitions to change: 1.");

	await broker.rest("PUT", "queues/a", { max_messages: 9 });
	await press(dialog, "Apply");
	await sees(dialog, "Definitions to change: 2.");
	await sees(dialog.getByRole("alert"), "confirm the new list");
	assert.equal(await limitOfA(), 9);

	await press(dialog, "Apply");
	await sees(dialog, "Definitions changed: 2.");
	assert.equal(await limitOfA(), 5);
});
