/** Names and ids: what forms refuse, what pages show, and what a search finds. */

import assert from "node:assert/strict";
import { columnIs, consoleTest, press, sees } from "./support.js";

consoleTest("a name that is taken or ends in a space is refused", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	for (const name of [" ", "a", "a "]) await broker.send(name, "m");
	await visit("destinations?sort=name");
	await columnIs(page, 1, ["␣", "a", "a␣"]);

	await press(page, "New destination");
	for (const [name, refusal] of [
		["b ", "The name b␣ has a space at an end"],
		[" ", "The name ␣ has a space at an end"],
		["a", "That exists already"],
	]) {
		await dialog.getByLabel("Name").fill(name);
		await press(dialog, "Create");
		await sees(dialog, refusal);
	}
	assert.equal((await broker.rest("GET", "broker")).queues, 3);
});

consoleTest("Enter searches again for an id", async ({ broker, page, visit }) => {
	await visit("find?id=c-1");
	await sees(page, "No message with that id is waiting");
	const ids = await broker.send("q", { body: "late", correlation_id: "c-1" });
	await page.getByLabel("Message id or correlation id").press("Enter");
	await columnIs(page, 1, ids);
});
