/** The Alerts page, with a webhook on loopback. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { confirm, consoleTest, field, follow, press, sees } from "./support.js";

async function startWebhook() {
	const webhook = { status: 200, posts: [] };
	const server = createServer(async (request, response) => {
		webhook.posts.push(await json(request));
		response.writeHead(webhook.status).end();
	});
	await once(server.listen(0, "127.0.0.1").unref(), "listening");
	webhook.url = `http://127.0.0.1:${server.address().port}/hidden-path`;
	return webhook;
}

consoleTest(
	"an alert is tested, made, silenced and deleted, and its link leads to the remedy",
	async ({ broker, page, visit, dialog }) => {
		const webhook = await startWebhook();
		webhook.status = 404;
		await visit("alerts");
		await press(page, "New alert");
		await field(dialog, "Name").fill("ops");
		await field(dialog, "URL").fill(webhook.url);
		await field(dialog, "Signing secret").fill("hidden-key");
		await field(dialog, "Only these destinations").fill("shop.>");
		assert.doesNotMatch(await dialog.textContent(), /hidden-/);
		await press(dialog, "Create");
		await sees(dialog, "answered with the status 404");
		assert.deepEqual((await broker.rest("GET", "alerts")).items, []);
		webhook.status = 200;
		await confirm(page, "Create");
		await sees(page, "Nothing firing");

		await broker.send("shop.<b>", "a");
		await sees(page, "Last sent at");
		await follow(page, "shop.<b>");
		assert.equal(webhook.posts.at(-1).incidents[0].link, page.url());
		await sees(page, "No consumer is attached");

		await visit("alerts");
		await press(page, "Silence…");
		await confirm(page, "Silence");
		await sees(page, "Silenced until");
		await press(page, "End silence");
		await page.getByText("Silenced until").waitFor({ state: "detached" });

		await press(page, "Edit…");
		await field(dialog, "At this depth").fill("500");
		await confirm(page, "Save");
		await sees(page, "Depth of 500 or more");
		await press(page, "Test…");
		await press(dialog, "Test");
		await sees(dialog, "The receiver took the test.");
		assert.doesNotMatch(await page.content(), /hidden-(path|key)/);
		await page.keyboard.press("Escape");

		await press(page, "Delete…");
		await confirm(page, "Delete");
		await sees(page, "No alerts yet");
	},
	{ settings: ["attention.after_ms=1"] },
);

const MAIL = { url: "smtp://127.0.0.1:1", to: "operations@example.com, night-shift@example.com" };

async function capture(page, name) {
	const folder = process.env.PENSTOCK_SCREENSHOTS;
	if (folder) await page.screenshot({ path: `${folder}/alerts-${name}.png`, fullPage: true });
}

consoleTest("an alert's form follows its channel", async ({ broker, page, visit, dialog }) => {
	const stored = () => broker.rest("GET", "alerts/ops");
	await broker.rest("PUT", "alerts/ops", { ...MAIL, user: "mq", password: "p", starttls: "never" });
	await visit("alerts");
	await press(page, "Edit…");
	assert.equal(await field(dialog, "Recipients").inputValue(), MAIL.to);
	await dialog.getByText("More options").click();
	await field(dialog, "Wait before firing (ms)").fill("5000");
	await capture(page, "edit");
	await broker.rest("PATCH", "alerts/ops", { for_ms: 7 });
	await press(dialog, "Save");
	await sees(dialog, "changed this meanwhile: for_ms = 7.");
	await confirm(page, "Save");
	const { for_ms: wait, has_password: hasPassword, format } = await stored();
	assert.deepEqual([wait, hasPassword, format], [5000, true, "auto"]);

	await press(page, "Edit…");
	await field(dialog, "Use no password").check();
	await field(dialog, "Channel").selectOption("slack");
	await field(dialog, "URL").fill("http://127.0.0.1:1/hook");
	assert.equal(await field(dialog, "Recipients").count(), 0);
	await confirm(page, "Save");
	const { channel, to, starttls } = await stored();
	assert.deepEqual([channel, to, starttls], ["slack", null, "auto"]);
});

for (const locale of ["en", "ja"]) {
	consoleTest(
		`the list keeps each address and the buttons on one line, in ${locale}`,
		async ({ broker, page, visit }) => {
			await page.setViewportSize({ width: 1280, height: 800 });
			await broker.rest("PUT", "alerts/mail", { ...MAIL, pattern: "orders.>, DLQ.orders.>" });
			await broker.rest("PUT", "alerts/on-call", { url: "http://127.0.0.1:1/", format: "slack" });
			await broker.rest("POST", "alerts/on-call/silence", { duration_ms: 3_600_000 });
			await broker.send("orders.eu", "a");
			await visit("alerts");
			await page.locator("td .notice.bad").waitFor();
			await capture(page, `list-${locale}`);

			const measure = (selector) =>
				page.locator(selector).evaluateAll((all) => all.map((it) => it.offsetHeight));
			assert.equal(new Set(await measure("td .address")).size, 1);
			assert.equal(new Set(await measure(".actions .row, .actions button")).size, 1);
			await page.locator(".actions button").nth(2).click();
			await page.locator("dialog summary").first().waitFor();
			await capture(page, `form-${locale}`);
		},
		{ locale, settings: ["attention.after_ms=1"] },
	);
}
