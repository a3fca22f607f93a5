/** The console can be used by keyboard alone. */

import assert from "node:assert/strict";
import { addSampleData, overflowFaults, pagesOf, PHONE, SETTINGS } from "./sample_pages.js";
import { columnIs, consoleTest, pressKeys, sees } from "./support.js";

const MAX_ROUNDS = 20;

/** Waits until the focus is on the locator's element. */
function hasFocus(locator) {
	return locator.and(locator.page().locator(":focus")).waitFor();
}

/**
 * Runs in the page. Lists the elements that Tab must reach in the scope, in reading order, then
 * records where the focus lands and whether it is visible there. Returns a function that reports
 * the elements not yet reached and the faults.
 */
function watchStops(scope) {
	const scrolls = (it) =>
		/auto|scroll/.test(getComputedStyle(it).overflowY) && it.scrollHeight > it.clientHeight;
	// Preact keeps an element's listeners in its property `l`. A form's are for bubbled clicks.
	const listens = (it) =>
		!it.matches("form") && Object.keys(it.l ?? {}).some((name) => /^click/i.test(name));
	const isControl = (it) => it.matches("a, button, input, select, textarea, summary");
	const stops = [...scope.querySelectorAll("*")]
		.filter((it) => isControl(it) || it.tabIndex >= 0 || scrolls(it) || listens(it))
		.filter((it) => it.checkVisibility() && !it.matches(":disabled, [type=radio]:not(:checked)"));
	const name = (it) => `${it.localName} "${it.ariaLabel ?? it.textContent.slice(0, 60)}"`;
	const faults = new Set();
	let next = 1;
	const noteStop = () => {
		const it = document.activeElement;
		while (stops[next]?.isConnected === false) next++;
		// A date field has a stop for each of its parts, and a control may have been added since.
		if (it === stops[next - 1] || !stops.includes(it) || next === stops.length) return;
		if (it !== stops[next]) faults.add(`Tab passes over ${name(stops[next])}`);
		next = Math.max(next, stops.indexOf(it)) + 1;
		const [{ left, right, top, bottom }] = it.getClientRects();
		const middle = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
		const atMiddle = document.elementFromPoint((left + right) / 2, middle);
		if (!it.parentElement.contains(atMiddle)) faults.add(`out of sight: ${name(it)}`);
		if (getComputedStyle(it).outlineStyle === "none") faults.add(`no outline: ${name(it)}`);
	};
	addEventListener("keydown", noteStop);
	stops[0].focus();
	if (document.activeElement !== stops[0]) faults.add(`takes no focus: ${name(stops[0])}`);
	return () => {
		noteStop();
		if (next === stops.length) removeEventListener("keydown", noteStop);
		return { left: stops.slice(next).map(name), faults: [...faults] };
	};
}

/** Tabs through the scope, and returns the faults. */
async function tabThrough(scope) {
	const { keyboard } = scope.page();
	const progress = await scope.evaluateHandle(watchStops);
	for (let round = 0; ; round++) {
		const { left, faults } = await progress.evaluate((read) => read());
		if (!left.length) return faults;
		assert.ok(round < MAX_ROUNDS, `Tab never reaches ${left[0]}`);
		// The key is held down, which is much quicker than a press for each stop.
		await Promise.all([...left.map(() => keyboard.down("Tab")), keyboard.up("Tab")]);
	}
}

/** Opens and tabs through each dialog whose button is not in `seen`, and returns the faults. */
async function tryDialogs(page, seen) {
	const dialog = page.getByRole("dialog");
	const openers = page.locator("[aria-haspopup=dialog]:enabled").filter({ visible: true });
	const faults = [];
	for (const text of await openers.allTextContents()) {
		if (seen.has(text)) continue;
		seen.add(text);
		const opener = openers.and(page.getByText(text, { exact: true })).first();
		await opener.press("Enter");
		await dialog.locator(":focus").waitFor();
		await dialog.locator("details").evaluateAll((all) => all.forEach((it) => (it.open = true)));
		const found = [...(await tabThrough(dialog)), ...(await overflowFaults(page))];
		faults.push(...found.map((fault) => `${text} ${fault}`));
		await pressKeys(page, "Escape");
		await hasFocus(opener);
	}
	return faults;
}

consoleTest(
	"Tab reaches all of every page and of every dialog, in order and in sight",
	async ({ broker, page, visit }) => {
		const faults = [];
		const seen = new Map();
		for (const [name, path, ...texts] of pagesOf(await addSampleData(broker))) {
			const before = page.url();
			await visit(path);
			for (const text of texts) await sees(page, text);
			if (before.split("?")[0] !== page.url().split("?")[0]) await hasFocus(page.locator("h1"));
			// Views of one kind, such as the tabs of a queue, have the same dialogs.
			const kind = path.replace(/\?.*/, "").replace(/\/[^/]*(\/|$)/g, "/");
			if (!seen.has(kind)) seen.set(kind, new Set());
			const found = await tabThrough(page.locator("body"));
			found.push(...(await tryDialogs(page, seen.get(kind))));
			faults.push(...found.map((fault) => `${name}: ${fault}`));
		}
		assert.deepEqual(faults, []);
	},
	{ settings: SETTINGS, viewport: PHONE },
);

consoleTest("the focus outlasts what changes under it", async ({ broker, page, visit, dialog }) => {
	const link = (name) => page.getByRole("link", { name, exact: true });
	const row = (name) => page.getByRole("row").filter({ hasText: name });
	await broker.send("first", "a", "b", "c");
	await broker.send("second", "a", "b");
	await broker.send("third", "a");

	// A row keeps the focus as it moves, and leaves it to the next when it goes.
	await visit("destinations?sort=-depth");
	await link("third").focus();
	await broker.send("third", "b", "c", "d");
	await columnIs(page, 1, ["third", "first", "second"]);
	await hasFocus(link("third"));
	await link("first").focus();
	await broker.rest("POST", "queues/first/purge?wait=9", {});
	await columnIs(page, 1, ["third", "second", "first"]);
	await hasFocus(link("first"));
	await broker.rest("DELETE", "queues/first");
	await hasFocus(row("second"));
	await pressKeys(page, "Tab", "Enter");
	await hasFocus(page.getByRole("heading", { name: "second" }));

	// A button that is disabled while it works has the focus again after an error.
	await page.getByRole("button", { name: "Send a message…" }).press("Enter");
	await broker.rest("PUT", "queues/second", { max_messages: 1 });
	const send = dialog.getByRole("button", { name: "Send", exact: true });
	await send.press("Enter");
	await dialog.getByRole("alert").waitFor();
	await hasFocus(send);
	await pressKeys(page, "Escape");

	// A dialog that removes its button's row leaves the focus on the next row.
	for (const name of ["one", "two"]) await broker.rest("PUT", `factories/${name}`, {});
	await visit("factories");
	await row("one").getByRole("button", { name: "Delete…" }).last().press("Enter");
	await dialog.getByRole("button", { name: "Delete", exact: true }).press("Enter");
	await hasFocus(row("two"));
});

consoleTest(
	"the menu, a sorted stack and a chart work by keyboard on a phone",
	async ({ broker, page, visit }) => {
		await broker.send("few", "a");
		await broker.send("many", "a", "b");
		await visit("");
		await page.getByRole("button", { name: "Menu" }).press("Enter");
		await sees(page, "Log out");
		assert.deepEqual(await tabThrough(page.locator(".app-header")), []);
		assert.deepEqual(await tryDialogs(page, new Set()), []);
		assert.deepEqual(await tabThrough(page.locator(".sidebar")), []);
		await page.getByRole("link", { name: "Destinations" }).press("Enter");
		await hasFocus(page.getByRole("heading", { name: "Destinations" }));
		await page.getByRole("link", { name: "Overview" }).waitFor({ state: "hidden" });

		await page.locator(".stacked").getByRole("link", { name: "Depth" }).press("Enter");
		await columnIs(page, 1, ["many", "few"]);
		await page.setViewportSize({ width: 1280, height: 800 });
		await page.locator(".stacked").waitFor({ state: "detached" });

		await visit("queues/many?tab=traffic&span=minutes");
		const caption = page.locator("figcaption").first();
		await page.locator("[type=range]:not([max='0'])").first().press("Home");
		await sees(caption, /\d:\d\d/);
	},
	{ viewport: PHONE },
);
