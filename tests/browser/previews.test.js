/** A dialog does what its preview showed, whatever arrives while it is open. */

import assert from "node:assert/strict";
import { accessibilityFaults, columnIs, confirm, consoleTest, press, sees } from "./support.js";

consoleTest("a job covers only what was counted", async ({ broker, page, visit, dialog }) => {
	await broker.send("q", "a", "b", "c");
	await visit("queues/q");
	await press(page, "Delete…");
	await sees(dialog, "3 messages will go to the trash");
	await broker.send("q", ...Array(40).fill("late"));
	await dialog.getByText("As curl, or as a command").click();
	await sees(dialog, /"mark":"[^"]+"/);
	await sees(dialog, /--mark \S+/);
	await confirm(page, "Delete");
	await sees(page, "Deleted 3 messages.");
	assert.deepEqual(await broker.bodies("q"), Array(40).fill("late"));

	await press(page, "Delete…");
	await sees(dialog, "40 messages will go to the trash");
	await broker.rest("DELETE", "queues/q?force=true");
	await broker.send("q", "new");
	await press(dialog, "Delete");
	await sees(dialog, "deleted and made again");
	await sees(dialog, "1 message will go to the trash");
	assert.deepEqual(await broker.bodies("q"), ["new"]);
});

consoleTest("a group is retried as it was listed", async ({ broker, page, visit }) => {
	await broker.deadLetter("q", "timeout", "a", "b");
	await visit("dead-letters");
	await sees(page, "2 in DLQ");
	await page.route(/\/retry/, async (route) => {
		await broker.deadLetter("q", "timeout", "late");
		await route.continue();
	});
	await press(page, "Retry");
	await sees(page, "Retried 2 messages.");
	assert.deepEqual(await broker.bodies("DLQ"), ["late"]);
});

consoleTest("a job covers what is on screen", async ({ broker, page, visit, dialog }) => {
	const regions = ["east", "west", "east", "west", "east", "west"];
	await broker.send("q", ...regions.map((region) => ({ body: region, properties: { region } })));
	await visit("queues/q");
	await columnIs(page, 4, regions);
	const selector = page.getByPlaceholder("Selector, such as");

	// No timer runs between the keystroke and the click.
	await selector.evaluate(async (input) => {
		input.value = "region = 'west'";
		input.dispatchEvent(new Event("input"));
		for (let turn = 0; turn < 10; turn++) await null;
		[...document.querySelectorAll("button")].find((it) => it.innerText === "Delete…").click();
	});
	await sees(dialog, "3 messages will go to the trash");
	await confirm(page, "Cancel");

	await selector.fill("");
	await columnIs(page, 4, regions);
	await page.getByLabel("Select this page").check();
	await selector.fill("region = 'north'");
	await sees(page, "0 selected");
	assert.ok(await page.getByRole("button", { name: "Delete…" }).isDisabled());
	await selector.fill("region = 'east'");
	await sees(page, "3 selected");
	await press(page, "Delete…");
	await sees(dialog, "3 messages will go to the trash");
	await confirm(page, "Delete");
	await sees(page, "Deleted 3 messages.");
	assert.deepEqual(await broker.bodies("q"), ["west", "west", "west"]);
});

consoleTest("a topic with more than was shown stays", async ({ broker, page, visit, dialog }) => {
	await broker.rest("PUT", "topics/news/subscriptions/audit");
	await visit("topics/news");
	await press(page, "Delete topic…");
	await sees(dialog, "It is empty.");
	await sees(dialog.getByRole("list"), "audit");

	await broker.rest("PUT", "topics/news/subscriptions/billing");
	await press(dialog, "Delete");
	await sees(dialog.getByRole("alert"), "2 and not 1");
	await sees(dialog.getByRole("list"), "billing");
	await broker.rest("POST", "topics/news/messages", { body: "a" });
	await press(dialog, "Delete");
	await sees(dialog, "It holds 2 messages.");
	await dialog.getByText("As curl, or as a command").click();
	await sees(dialog, "--expect-messages 2 --expect-subscriptions 2");
	assert.deepEqual(await accessibilityFaults(page), []);

	await confirm(page, "Delete");
	await sees(page, "No destinations yet");
});

consoleTest("a move's target shows its result", async ({ broker, page, visit }) => {
	await broker.send("q", ...Array(90).fill("m"));
	await broker.rest("PUT", "queues/target");
	const to = { type: "queue", name: "target" };
	await broker.rest("POST", "queues/q/move", { to, auto_pause: true, rate: 1 });
	await visit("queues/target");
	await press(page, "Cancel job");
	await sees(page.getByRole("heading", { level: 1 }).locator(".."), "Running");
	await sees(page, /Cancelled. Moved \d+ of 90/);
	await press(page, "Dismiss");
	await page.getByText(/Moved \d+ of 90/).waitFor({ state: "detached" });
});
