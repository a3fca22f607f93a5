/** The page of bridges, with one from the broker to itself. */

import assert from "node:assert/strict";
import { confirm, consoleTest, PASSWORD, press, sees } from "./support.js";

consoleTest(
	"a bridge is tested, made, paused and deleted",
	async ({ broker, page, visit, dialog }) => {
		await broker.send("old", "a", "b");
		await visit("bridges");
		await press(page, "New bridge");
		for (const [label, value] of Object.entries({
			Name: "drain",
			URL: `amqp://127.0.0.1:${broker.port}`,
			User: "admin",
			Password: "wrong",
			"Destination there": "old",
			"Destination here": "new",
		})) {
			await dialog.getByLabel(label, { exact: true }).fill(value);
		}
		await press(dialog, "Create");
		await sees(dialog, "check user and password");
		assert.deepEqual((await broker.rest("GET", "bridges")).items, []);

		await dialog.getByLabel("Password").fill(PASSWORD);
		await confirm(page, "Create");
		await sees(page, "2 carried");
		assert.deepEqual(await broker.bodies("new"), ["a", "b"]);
		assert.ok(!(await page.content()).includes(PASSWORD));

		await press(page, "Pause");
		await sees(page, "Paused");
		await press(page, "Resume");
		await sees(page, "Connected");
		await press(page, "Delete…");
		await confirm(page, "Delete");
		await sees(page, "No bridges yet");
	},
);
