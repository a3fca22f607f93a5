/** The console's own text in Japanese, and the choice of language. */

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { JAPANESE_HELP, JAPANESE_WORDS } from "../../webui/src/locales/ja_api.js";
import { JAPANESE_TEXT } from "../../webui/src/locales/ja_text.js";
import { consoleTest, press, sees } from "./support.js";

const SOURCE = new URL("../../webui/src/", import.meta.url);

test("exactly the console's sentences are translated, with the same placeholders", async () => {
	const names = (await readdir(SOURCE, { recursive: true })).filter((name) => name.endsWith(".js"));
	const code = (await Promise.all(names.map((name) => readFile(new URL(name, SOURCE))))).join("");
	const used = [...code.matchAll(/\bt\(\s*("(?:[^"\\]|\\.)*")/g)].map(([, text]) =>
		JSON.parse(text),
	);
	const placeholders = (text) => (text.match(/\{\w+\}/g) ?? []).sort();

	assert.deepEqual([...new Set(used)].sort(), Object.keys(JAPANESE_TEXT).sort());
	for (const text of used) {
		assert.deepEqual(placeholders(JAPANESE_TEXT[text]), placeholders(text), text);
	}
});

consoleTest("each word and help text of the broker has a translation", async ({ broker }) => {
	const { schemas } = (await broker.rest("GET", "openapi.json")).components;
	const shown = [
		"DestinationType",
		"PauseState",
		"MessageState",
		"MessageKind",
		"Cause",
		"JobAction",
		"JobState",
		"AuditAction",
		"Role",
		"Right",
		"TraceEventKind",
		"LeftBy",
	];
	const helped = (await broker.rest("GET", "settings")).items.map(({ key }) => key);
	for (const of of ["destination", "factory", "bridge", "alert"]) {
		const { items } = await broker.rest("GET", `attributes?of=${of}`);
		helped.push(...items.map(({ name }) => `${of}.${name}`));
	}

	assert.deepEqual(
		shown.flatMap((name) => schemas[name].enum).filter((word) => !JAPANESE_WORDS[word]),
		[],
	);
	assert.deepEqual(helped.sort(), Object.keys(JAPANESE_HELP).sort());
});

consoleTest(
	"the language is the browser's, until the switch is used",
	async ({ page, visit }) => {
		await visit("queues/missing");
		await sees(page.getByRole("alert"), /^キュー "missing" は存在しません。/);
		assert.equal(await page.locator("html").getAttribute("lang"), "ja");
		await press(page, "English");
		await sees(page.getByRole("alert"), /^There is no queue/);
		await page.reload();
		await press(page, "日本語");
		await sees(page, "監査ログ");
	},
	{ locale: "ja-JP" },
);
