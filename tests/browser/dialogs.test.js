/**
 * Each dialog makes its change exactly once, despite Back, traffic, double clicks and a lost
 * response. PENSTOCK_DIALOGS is a regular expression that selects dialogs by name.
 */

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { ROWS, WITHOUT_ROW } from "./dialog_rows.js";
import { Relay } from "./relay.js";
import { consoleTest, sees } from "./support.js";

const SOURCES = new URL("../../webui/src/", import.meta.url);

/** Lists the console's dialogs. A ConfirmDialog is named by its file and its position there. */
async function dialogsInSources() {
	const names = new Set();
	for (const file of await readdir(SOURCES, { recursive: true })) {
		const text = file.endsWith(".js") ? await readFile(new URL(file, SOURCES), "utf8") : "";
		for (const [, name] of text.matchAll(/function (\w+Dialog)\(/g)) names.add(name);
		const confirmations = text.match(/\$\{ConfirmDialog\}/g) ?? [];
		confirmations.forEach((_, index) => names.add(`${file} ${index + 1}`));
	}
	return [...names];
}

test("each dialog has a test case", async () => {
	const listed = new Set([...ROWS.map((row) => row.dialog), ...WITHOUT_ROW]);
	assert.deepEqual([...listed].sort(), (await dialogsInSources()).sort());
});

/** Returns the audit trail's details, once the latest job has ended. */
async function trail(broker) {
	const { items: jobs } = await broker.rest("GET", "jobs?limit=1");
	for (const job of jobs) await broker.rest("GET", `jobs/${job.id}?wait=20`);
	const { items } = await broker.rest("GET", "audit?limit=1000");
	return items.filter(({ action }) => action !== "login").map(({ detail }) => detail);
}

function typedValues(dialog) {
	return dialog
		.locator("input, textarea, select")
		.evaluateAll((fields) => fields.map((field) => [field.value, field.checked]));
}

async function closesOnBack({ page, dialog }, opener) {
	await opener.click();
	await dialog.waitFor();
	await page.goBack();
	await dialog.waitFor({ state: "detached" });
	await page.goForward();
}

async function keepsItsFormUnderTraffic({ broker, page, dialog }, queue) {
	const typed = await typedValues(dialog);
	await broker.send(queue, "late");
	await Promise.all([
		page.waitForResponse((answer) => answer.request().method() === "GET"),
		broker.rest("PUT", "queues/traffic"),
	]);
	assert.deepEqual(await typedValues(dialog), typed);
}

async function actsOnce({ broker, dialog, relay }, submit, afterRepeat) {
	const before = await trail(broker);
	relay.keys = [];
	relay.losesAnswer = true;
	await submit.dblclick();
	await sees(dialog.getByRole("alert"), /may or may not have been made.*same button again/);
	const done = await trail(broker);
	assert.ok(done.length > before.length, "the first press changed nothing");

	await submit.dblclick();
	await (afterRepeat ? sees(dialog, afterRepeat) : dialog.waitFor({ state: "detached" }));
	assert.ok(relay.keys[0], "the change has no key");
	assert.deepEqual(relay.keys, [relay.keys[0], relay.keys[0]]);
	assert.deepEqual(await trail(broker), done);
}

async function exercise(world, row, queue) {
	const { broker, page, dialog, relay } = world;
	await broker.send(queue, "a");
	const path = await row.arrange(broker, queue);
	await page.goto(`${relay.url}/#/find`);
	await page.goto(`${relay.url}/#/${path}`);
	const scope = row.inRow ? page.getByRole("row").filter({ hasText: row.inRow(queue) }) : page;
	const opener = scope.getByRole("button", { name: row.button, exact: true }).first();
	const submit = dialog.locator("form > footer button").last();

	await closesOnBack(world, opener);
	await opener.dblclick();
	await row.fill?.(dialog, queue);
	await submit.click({ trial: true });
	await keepsItsFormUnderTraffic(world, row.refusesTraffic ? "traffic" : queue);
	await actsOnce(world, submit, row.afterRepeat);
	if (row.afterRepeat) await page.keyboard.press("Escape");
	await row.check?.(broker, queue);
}

consoleTest(
	"each dialog acts once through Back, traffic, a double click and a lost answer",
	async ({ broker, page, dialog }) => {
		const world = { broker, page, dialog, relay: await Relay.open(broker, page) };
		const only = new RegExp(process.env.PENSTOCK_DIALOGS ?? "");
		const faults = [];
		for (const [index, row] of ROWS.entries()) {
			if (!only.test(row.dialog)) continue;
			await exercise(world, row, `q${index}x`).catch((fault) =>
				faults.push(`${row.dialog}: ${fault.message}`),
			);
		}
		assert.deepEqual(faults, []);
	},
);
