import assert from "node:assert/strict";
import { columnIs, confirm, consoleTest, press, sees } from "./support.js";

async function change(page, attribute) {
	await press(page.getByRole("row").filter({ hasText: attribute }), "Change…");
}

consoleTest("a policy is made, overridden and deleted", async ({ broker, page, visit, dialog }) => {
	const limit = async () => (await broker.rest("GET", "queues/a.b")).attributes.max_bytes;
	await broker.rest("PUT", "queues/a.b");
	await visit("policies");
	await press(page, "New policy");
	await dialog.getByLabel("Pattern").fill("a.>");
	await confirm(page, "Create");
	await press(page, "Set an attribute…");
	await dialog.getByLabel("Attribute").selectOption("max_bytes");
	await dialog.getByLabel("Value").fill("2KiB");
	await confirm(page, "Save");
	await sees(page, "max_bytes = 2048");

	await visit("queues/a.b");
	await page.getByText("Attributes").click();
	await sees(page, "Policy a.>");
	await change(page, "max_bytes");
	await dialog.getByLabel("Value").fill("lots");
	await press(dialog, "Save");
	await sees(dialog, /max_bytes must be/);
	await dialog.getByLabel("Value").fill("");
	await confirm(page, "Save");
	assert.equal(await limit(), null);
	await change(page, "max_bytes");
	await dialog.getByLabel("Inherit it").check();
	await confirm(page, "Save");
	assert.equal(await limit(), 2048);

	await visit("policies");
	await press(page, "Delete…");
	await confirm(page, "Delete");
	await sees(page, "No policies yet");
});

consoleTest("forwards and switches can be set", async ({ broker, page, visit, dialog }) => {
	await broker.rest("PUT", "topics/news");
	await visit("topics/news");
	await page.getByText("Attributes").click();
	await change(page, "forward_to");
	await dialog.getByLabel("Value").fill("<b>all\n\n east where side = 'a WHERE b' ");
	await confirm(page, "Save");
	await change(page, "dead_letter_evicted");
	await dialog.getByLabel("Value").selectOption("true");
	await confirm(page, "Save");

	await sees(page, "<b>all");
	const { attributes } = await broker.rest("GET", "topics/news");
	assert.equal(attributes.dead_letter_evicted, true);
	assert.deepEqual(attributes.forward_to, [
		{ queue: "<b>all", selector: null },
		{ queue: "east", selector: "side = 'a WHERE b'" },
	]);
});

consoleTest("dead letters of one kind are retried", async ({ broker, page, visit, dialog }) => {
	const evicting = { max_messages: 1, limit_behavior: "remove_oldest", dead_letter_evicted: true };
	await broker.rest("PUT", "queues/q", evicting);
	for (const body of ["a", "b"]) await broker.send("q", body);
	await broker.rest("PUT", "queues/q");
	await broker.send("DLQ", "stray");
	await visit("queues/DLQ");
	await press(page, "Retry…");
	await sees(dialog, "Skipped: 1 with no origin to return to");
	await press(dialog, "Cancel");

	await page.getByLabel("Kind").selectOption("evicted");
	await columnIs(page, 4, ["a"]);
	await press(page, "Retry…");
	await sees(dialog, "the kind is evicted");
	await confirm(page, "Retry");

	await sees(page, "Returned 1 message to where it failed");
	assert.deepEqual(await broker.bodies("q"), ["b", "a"]);
});
