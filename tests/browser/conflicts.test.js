/** A form does not silently overwrite what another operator has changed while it was open. */

import assert from "node:assert/strict";
import { confirm, consoleTest, field, PASSWORD, press, sees } from "./support.js";

const CONFLICT = "someone else has changed this meanwhile";

consoleTest("a form reports a conflict once, and then overwrites", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const saveTwice = async (theirs, read, expected) => {
		const before = await read();
		await press(dialog, "Save");
		await sees(dialog.getByRole("alert"), `${CONFLICT}: ${theirs}.`);
		assert.equal(await read(), before);
		await confirm(page, "Save");
		assert.equal(await read(), expected);
	};

	await broker.rest("PUT", "queues/orders", { max_messages: 5 });
	await visit("queues/orders?tab=attributes");
	await press(page, "Change…");
	await field(dialog, "max_messages").fill("7");
	await broker.rest("PATCH", "queues/orders", { max_messages: 6, max_bytes: 9 });
	const limit = async () => (await broker.rest("GET", "queues/orders")).attributes.max_messages;
	await saveTwice("max_messages = 6", limit, 7);

	await broker.rest("PUT", "users/ann", { role: "app", password: PASSWORD });
	await visit("users");
	await press(page.getByRole("row", { name: /ann/ }), "Rights…");
	await dialog.getByLabel("Role").selectOption("operator");
	await broker.rest("PATCH", "users/ann", { role: "viewer" });
	const role = async () => (await broker.rest("GET", "users/ann")).role;
	await saveTwice("role = viewer", role, "operator");

	const key = "attention.after_ms";
	await visit("settings");
	await press(page.getByRole("row").filter({ hasText: key }), "Change…");
	await dialog.getByLabel("Value").fill("777");
	await broker.rest("PATCH", "settings", { [key]: "555" });
	const value = async () =>
		(await broker.rest("GET", "settings")).items.find((it) => it.key === key).value;
	await saveTwice(`${key} = 555`, value, "777");
});

consoleTest("a change just before the save arrives is caught by If-Match", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const interfere = async (change) => {
		let isFirst = true;
		await page.route("**/api/v1/policies/p", async (route) => {
			if (route.request().method() === "PATCH" && isFirst) {
				isFirst = false;
				await broker.rest("PATCH", "policies/p", change);
			}
			await route.continue();
		});
	};
	const attributes = async () => (await broker.rest("GET", "policies/p")).attributes;
	await broker.rest("PUT", "policies/p", { max_messages: 5 });
	await visit("policies");

	await press(page, "Edit…");
	await field(dialog, "max_messages").fill("7");
	await interfere({ max_bytes: 9 });
	await confirm(page, "Save");
	assert.deepEqual(await attributes(), { max_messages: 7, max_bytes: 9 });

	await press(page, "Edit…");
	await field(dialog, "max_messages").fill("8");
	await interfere({ inherit: ["max_messages"] });
	await press(dialog, "Save");
	await sees(dialog, `${CONFLICT}: max_messages = Inherited.`);
	assert.deepEqual(await attributes(), { max_bytes: 9 });
});
