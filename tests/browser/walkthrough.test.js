/** An operator splits a queue by region from start to end, with a broker crash during the move. */

import assert from "node:assert/strict";
import { confirm, consoleTest, follow, press, sees } from "./support.js";

consoleTest("an operator splits a queue by region, through a crash", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const pause = async () => {
		await press(page, "Pause…");
		await dialog.getByLabel("Reason").fill("splitting by region");
		await confirm(page, "Pause");
		await sees(page, "splitting by region");
	};
	const resume = async () => {
		await press(page, "Resume");
		await sees(page, /^Running$/);
	};

	await visit("destinations");
	await broker.application("send");
	await sees(page.getByRole("row", { name: /orders/ }), /^300$/);

	await press(page, "New destination");
	await dialog.getByLabel("Name").fill("orders.east");
	await confirm(page, "Create");
	await sees(page, "No messages");
	await pause();

	await follow(page, "Destinations");
	await follow(page, "orders");
	await sees(page, "No consumer is attached");
	await page.locator("tbody a").first().click();
	await sees(page, '"region": "east"');
	await follow(page, "orders");
	await pause();

	await press(page, "Move…");
	await dialog.getByLabel("Target").fill("orders.east");
	await dialog.getByLabel("Selector").fill("region = 'east'");
	await dialog.getByText("More options").click();
	await dialog.getByLabel("Messages a second").fill("40");
	await sees(dialog, "200 messages will move");
	await confirm(page, "Move");
	await sees(page, /Moving [1-9]\d* of 200 messages/);

	await broker.end("SIGKILL");
	await sees(page, "The broker does not answer");
	await broker.start();
	const [job] = (await broker.rest("GET", "jobs")).items;
	assert.ok(job.state === "running" && job.done > 0 && job.done < 200, JSON.stringify(job));
	await sees(page, "Moved 200 messages to orders.east");
	await resume();

	await follow(page, "Destinations");
	await follow(page, "orders.east");
	await page.getByLabel("Text in the body").fill('"order": 250,');
	await page
		.getByRole("row", { name: /"order": 250/ })
		.getByRole("checkbox")
		.check();
	await press(page, "Change priority…");
	await sees(dialog, "1 message will get priority 9");
	await confirm(page, "Change priority");
	await sees(page, "Gave 1 message priority 9");
	await resume();

	await broker.application("consume", "250");
});
