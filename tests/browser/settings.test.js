/** The Settings page: storing and resetting settings, across a restart. */

import assert from "node:assert/strict";
import { accessibilityFaults, confirm, consoleTest, press, sees } from "./support.js";

consoleTest("a setting is stored, shows its source, and is reset", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const rowOf = (key) => page.getByRole("row").filter({ hasText: key });
	const [live, late] = [rowOf("attention.after_ms"), rowOf("audit.max_entries")];
	const change = async (row, value) => {
		await press(row, "Change…");
		await dialog.getByLabel("Value").fill(value);
		await confirm(page, "Save");
	};
	await visit("settings");
	await sees(page.getByLabel("Backup"), /store restore FILE/);
	await sees(page.getByLabel("Backup"), "secrets.key");
	await sees(live, "Command line");

	await change(live, "777");
	await change(late, "555");
	await sees(live, "Configured, but not used: 1");
	await sees(late, "After a restart: 555");
	await sees(page, "since others are stored: attention.after_ms");
	assert.deepEqual(await accessibilityFaults(page), []);
	await broker.end("SIGTERM");
	await broker.start();
	await page.reload();
	await sees(live, "777");
	await sees(late, "Stored");
	assert.doesNotMatch(await late.textContent(), /After a restart/);

	await press(live, "Reset…");
	await sees(dialog, "the setting becomes 1.");
	await confirm(page, "Reset");
	await sees(live, "Command line");
	await press(late, "Reset…");
	await broker.shell(await dialog.locator("pre").first().textContent());
	await sees(late, "After a restart: 0");
});
