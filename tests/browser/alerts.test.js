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
		await field(dialog, "min_depth").fill("500");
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
