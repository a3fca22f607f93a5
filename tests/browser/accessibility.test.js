/**
 * Every page and dialog passes axe and has no horizontal overflow, in both themes, in both
 * languages and at a phone's width. PENSTOCK_SCREENSHOTS names a folder for screenshots.
 */

import assert from "node:assert/strict";
import { JAPANESE_WORDS } from "../../webui/src/locales/ja_api.js";
import { JAPANESE_TEXT } from "../../webui/src/locales/ja_text.js";
import {
	addSampleData,
	assertListed,
	overflowFaults,
	pagesOf,
	PHONE,
	SETTINGS,
} from "./sample_pages.js";
import { accessibilityFaults, chooseFile, consoleTest, logIn, press, sees } from "./support.js";

const FOLDER = process.env.PENSTOCK_SCREENSHOTS;
const SOME = "Only on some destinations";

/** The Japanese of the buttons whose text is put together from several sentences. */
const COMPOSED = {
	"Commit…": `${JAPANESE_TEXT.Commit}…`,
	"Delete queue…": JAPANESE_TEXT["Delete {name}…"].replace("{name}", JAPANESE_WORDS.queue),
};

/** Each dialog is a name, a path, the button that opens it, and an optional step to fill it in. */
function dialogsOf({ id, receipts }, localized) {
	const move = async (dialog) => {
		await dialog.getByLabel(localized("Target"), { exact: true }).fill("orders.east");
		await dialog.getByLabel(localized("Selector")).fill("region = 'east'");
		await sees(dialog, "826");
	};
	const replayElsewhere = async (dialog) => {
		await dialog.getByLabel(localized("Send them somewhere else")).check();
		await dialog.getByLabel(localized("Target"), { exact: true }).fill("orders.east");
		await dialog.locator(".notice.info").waitFor();
	};
	const definitions = JSON.stringify({
		destinations: [{ name: "orders", max_messages: 9000 }, { name: "refunds" }],
	});
	return [
		["create", "destinations", "New destination"],
		["send", "queues/orders", "Send a message…"],
		["pause", "queues/orders", "Pause…"],
		["move", "queues/orders", "Move…", move],
		["priority", "queues/orders", "Change priority…", (dialog) => sees(dialog, "1,240")],
		["export", "queues/orders", "Export…", (dialog) => sees(dialog, "1,240")],
		["purge", "queues/orders", "Delete…", (dialog) => dialog.locator("summary").last().click()],
		[
			"import",
			"queues/orders",
			"Import…",
			(dialog) => chooseFile(dialog, "oops").then(() => sees(dialog, /Line 1|1 行目/)),
		],
		["edit", `queues/DLQ/messages/${id}`, "Edit and resend…"],
		["user", "users", "New user", (dialog) => dialog.getByLabel(localized(SOME)).check()],
		["token", "tokens", "New token"],
		["bridge", "bridges", "New bridge"],
		["password", "tokens", "My password…"],
		["reload", "certificates", "Reload…"],
		["backup", "settings", "Back up…"],
		["undo", "jobs", "Undo…"],
		["delete-queue", "queues/orders", "Delete queue…", (dialog) => sees(dialog, "1,240")],
		["restore", "trash", "Restore…", (dialog) => dialog.locator(".notice.info").waitFor()],
		["empty-trash", "trash", "Empty the trash…"],
		["replay", `${receipts}?tab=retained`, "Replay…", replayElsewhere],
		["export-retained", `${receipts}?tab=retained`, "Export…"],
		["commit", "transactions", "Commit…", (dialog) => sees(dialog, "XID")],
		[
			"attribute",
			"queues/orders?tab=attributes",
			"Change…",
			(dialog) => dialog.locator("small").nth(1).waitFor(),
		],
		[
			"apply",
			"settings",
			"Apply a file…",
			(dialog) => chooseFile(dialog, definitions).then(() => sees(dialog, "refunds")),
		],
	];
}

/** Scrolls a dialog to its top, and returns whether its buttons are then still in view. */
function showsButtonsAtTop(dialog) {
	return dialog.evaluate((element) => {
		element.scrollTo(0, 0);
		const { bottom } = element.querySelector("footer button").getBoundingClientRect();
		return bottom <= element.getBoundingClientRect().bottom;
	});
}

// The first two cover each language, theme and width. The others run only for screenshots.
const VARIANTS = [
	["en", "light"],
	["ja", "dark", PHONE],
	["ja", "light"],
	["en", "dark", PHONE],
];

for (const [locale, colorScheme, viewport] of FOLDER ? VARIANTS : VARIANTS.slice(0, 2)) {
	const variant = [locale, colorScheme, ...(viewport ? ["phone"] : [])].join("-");
	const localized = (text) => (locale === "ja" ? (JAPANESE_TEXT[text] ?? COMPOSED[text]) : text);

	consoleTest(
		`every page passes axe and fits: ${variant}`,
		async ({ broker, page, visit, dialog }) => {
			const faults = [];
			const inspect = async (name) => {
				const path = `${FOLDER}/${name}-${variant}.png`;
				if (FOLDER) await page.screenshot({ path, fullPage: !(await dialog.count()) });
				const found = [...(await accessibilityFaults(page)), ...(await overflowFaults(page))];
				faults.push(...found.map((fault) => `${name}: ${fault}`));
			};

			await page.goto(broker.url);
			await sees(page, localized("Password"));
			await inspect("login");
			await logIn(page);
			await sees(page, localized("No destinations yet"));
			await page.mouse.move(0, 0);
			await inspect("empty");

			const ids = await addSampleData(broker);
			const pages = pagesOf(ids);
			for (const [name, path, ...texts] of pages) {
				await visit(path);
				for (const text of texts) await sees(page, text);
				await inspect(name);
				await assertListed(page, pages);
				// A wide window has room for every table as it is, however long the names in it.
				if (!viewport && (await page.locator(".stacked").count())) faults.push(`${name}: stacked`);
			}
			for (const [name, path, button, fill] of dialogsOf(ids, localized)) {
				await visit(path);
				if (viewport && name === "password") {
					await press(page, localized("Menu"));
					await inspect("menu");
				}
				await press(page, localized(button));
				await fill?.(dialog);
				if (!(await showsButtonsAtTop(dialog))) faults.push(`${name}: buttons out of view`);
				await inspect(name);
				await press(dialog, localized("Cancel"));
			}
			assert.deepEqual(faults, []);
		},
		{ locale, colorScheme, settings: SETTINGS, ...(viewport && { viewport }) },
	);
}
