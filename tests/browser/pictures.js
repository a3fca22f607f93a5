/**
 * Takes the pictures of the manual, and writes them to `docs`. It is no test: run it by hand after
 * a change to the console, with `node tests/browser/pictures.js`.
 */

import { fileURLToPath } from "node:url";
import { addStuckQueues } from "./sample_pages.js";
import { confirm, consoleTest, field, press, sees } from "./support.js";

/** What the manual says of the overview holds only after this default time. */
const SETTINGS = { settings: ["attention.after_ms=30000"] };
const STUCK_WAIT_MS = 60_000;

function fileOf(name) {
	return fileURLToPath(new URL(`../../docs/${name}.png`, import.meta.url));
}

async function takePicture(page, name, width, height) {
	await page.setViewportSize({ width, height });
	await page.mouse.move(0, 0);
	await page.evaluate(() => document.activeElement.blur());
	await page.screenshot({ path: fileOf(name) });
}

consoleTest(
	"getting started",
	async ({ broker, page, visit, dialog }) => {
		const orders = Array.from({ length: 30 }, (_, index) => {
			const region = index % 3 === 2 ? "west" : "east";
			return { body: `{"order": ${index + 1}, "region": "${region}"}`, properties: { region } };
		});
		await broker.rest("PUT", "queues/orders.east");
		await broker.rest("PUT", "queues/orders.west");
		await broker.send("orders", ...orders);
		await visit("");
		await page.getByText("Move them…").waitFor({ timeout: STUCK_WAIT_MS });
		await takePicture(page, "stuck", 1100, 362);

		await visit("queues/orders");
		await sees(page, '"order": 30');
		await takePicture(page, "queue", 1100, 770);
		await press(page, "Move them…");
		await field(dialog, "Target").fill("orders.east");
		await field(dialog, "Selector").fill("region = 'east'");
		await sees(dialog, "20 messages will move");
		await dialog.screenshot({ path: fileOf("move") });
	},
	SETTINGS,
);

consoleTest(
	"the overview",
	async ({ broker, page, visit }) => {
		await addStuckQueues(broker);
		await visit("");
		await page.getByText("without acknowledging").waitFor({ timeout: STUCK_WAIT_MS });
		await takePicture(page, "overview", 1280, 800);
	},
	SETTINGS,
);

consoleTest(
	"the three mishaps",
	async ({ broker, page, visit }) => {
		await broker.actOutStories();
		await visit("find?id=order-7001");
		await sees(page, "See it in the trash");
		await takePicture(page, "timeline", 1280, 870);

		await visit("trash");
		await sees(page, "refunds");
		await takePicture(page, "trash", 1100, 296);

		await visit("queues/payments.settlement?tab=retained&consumer=billing-2.4");
		await press(page, "Replay…");
		await confirm(page, "Replay");
		await sees(page, "Replayed 60 messages");
		await page.evaluate(() => scrollTo(0, 0));
		await takePicture(page, "replay", 1280, 900);
	},
	SETTINGS,
);
