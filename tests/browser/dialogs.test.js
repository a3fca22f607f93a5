/**
 * Each dialog makes its change exactly once, despite Back, traffic, double clicks and a lost
 * response. PENSTOCK_DIALOGS is a regular expression that selects dialogs by name.
 */

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { CASES, WITHOUT_CASE } from "./dialog_cases.js";
import { FaultProxy } from "./fault_proxy.js";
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
	const listed = new Set([...CASES.map((testCase) => testCase.dialog), ...WITHOUT_CASE]);
	assert.deepEqual([...listed].sort(), (await dialogsInSources()).sort());
});

/** Returns the audit trail's details, once the latest job has ended. */
async function auditTrail(broker) {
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

async function closesOnBack({ page, dialog }, button) {
	await button.click();
	await dialog.waitFor();
	await page.goBack();
	await dialog.waitFor({ state: "detached" });
	await page.goForward();
}

async function keepsItsFormUnderTraffic({ broker, page, dialog }, queue) {
	const typed = await typedValues(dialog);
	await broker.send(queue, "late");
	await Promise.all([
		page.waitForResponse((response) => response.request().method() === "GET"),
		broker.rest("PUT", "queues/traffic"),
	]);
	assert.deepEqual(await typedValues(dialog), typed);
}

async function actsOnce({ broker, dialog, proxy }, submit, afterRepeat) {
	const before = await auditTrail(broker);
	proxy.keys = [];
	proxy.losesResponse = true;
	await submit.dblclick();
	await sees(dialog.getByRole("alert"), /may or may not have been made.*same button again/);
	const done = await auditTrail(broker);
	assert.ok(done.length > before.length, "the first press changed nothing");

	await submit.dblclick();
	await (afterRepeat ? sees(dialog, afterRepeat) : dialog.waitFor({ state: "detached" }));
	assert.ok(proxy.keys[0], "the change has no key");
	assert.deepEqual(proxy.keys, [proxy.keys[0], proxy.keys[0]]);
	assert.deepEqual(await auditTrail(broker), done);
}

async function exercise(fixture, testCase, queue) {
	const { broker, page, dialog, proxy } = fixture;
	await broker.send(queue, "a");
	const path = await testCase.arrange(broker, queue);
	await page.goto(`${proxy.url}/#/find`);
	await page.goto(`${proxy.url}/#/${path}`);
	const { inRow } = testCase;
	const scope = inRow ? page.getByRole("row").filter({ hasText: inRow(queue) }) : page;
	const button = scope.getByRole("button", { name: testCase.button, exact: true }).first();
	const submit = dialog.locator("form > footer button").last();

	await closesOnBack(fixture, button);
	await button.dblclick();
	await testCase.fill?.(dialog, queue);
	await submit.click({ trial: true });
	await keepsItsFormUnderTraffic(fixture, testCase.refusesTraffic ? "traffic" : queue);
	await actsOnce(fixture, submit, testCase.afterRepeat);
	if (testCase.afterRepeat) await page.keyboard.press("Escape");
	await testCase.check?.(broker, queue);
}

consoleTest(
	"each dialog acts once through Back, traffic, a double click and a lost answer",
	async ({ broker, page, dialog }) => {
		const fixture = { broker, page, dialog, proxy: await FaultProxy.open(broker, page) };
		const only = new RegExp(process.env.PENSTOCK_DIALOGS ?? "");
		const faults = [];
		for (const [index, testCase] of CASES.entries()) {
			if (!only.test(testCase.dialog)) continue;
			await exercise(fixture, testCase, `q${index}x`).catch((fault) =>
				faults.push(`${testCase.dialog}: ${fault.message}`),
			);
		}
		assert.deepEqual(faults, []);
	},
);
