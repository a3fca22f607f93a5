/** An operator puts right the three mishaps that `make demo` sets up. */

import assert from "node:assert/strict";
import { columnIs, confirm, consoleTest, follow, press, sees } from "./support.js";

const ordersIn = async (broker, queue) =>
	(await broker.bodies(queue)).map((body) => JSON.parse(body).order);
const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);

async function findTheLostOrder({ broker, page, visit, dialog }) {
	await visit("find");
	await page.getByLabel("Message id or correlation id").fill("order-7001");
	await sees(page, "Conversation order-7001");
	const [order, invoice] = await page.getByRole("article").all();
	await sees(invoice, /It was consumed from invoices by billing/);
	await sees(order, /It was deleted from partner.dead by sam/);
	const steps = await order.locator(".event p").allInnerTexts();
	assert.deepEqual(
		steps.map((step) => step.split(/ client| attempt| rest| http| 127| ·/)[0].trim()),
		[
			"Sent by shop",
			"Delivered to gateway",
			"Delivery failed at gateway",
			"Delivered to gateway",
			"Delivery failed at gateway",
			"Dead-lettered to partner.dead",
			"Deleted by sam",
		],
	);
	await sees(order, "The partner's API answered 503");
	await sees(order, "See it in the trash");

	await order.getByRole("link", { name: /^Job/ }).click();
	await sees(page.getByRole("status"), /started by sam.*Clearing old dead letters/);
	await press(page.locator(".notice"), "Undo…");
	await sees(dialog, "1 message will be restored");
	await confirm(page, "Restore");
	await follow(page, "Dead letters");
	await press(page, "Retry");
	await sees(page, "Retried 1 message");

	assert.deepEqual(await ordersIn(broker, "partner.orders"), [7001]);
	await visit("find?id=order-7001");
	await sees(order, "Restored from the trash by admin");
	await sees(order, "It is in partner.orders");
	await follow(order, "Open the message");
	await sees(page.locator("pre"), "EC1A 1BB");
}

async function replayTheBotchedPayments({ broker, page, visit, dialog }) {
	await visit("queues/payments.settlement");
	await follow(page, "Retained");
	await sees(page, "Retained now: 90 messages");
	await page.getByLabel("Left after").fill("2099-01-01T00:00");
	await sees(page, "No message matches");
	await page.getByLabel("Left after").fill("2020-01-01T00:00");
	await page.getByLabel("How it left").selectOption("acknowledged");
	await page.getByLabel("Consumer's user or client id").fill("billing-2.4");
	await press(page, "Replay…");
	await sees(dialog, "60 messages will be replayed to payments.settlement");
	await confirm(page, "Replay");
	await sees(page, "Replayed 60 messages to payments.settlement");

	const { items } = await broker.rest("GET", "queues/payments.settlement/messages?limit=100");
	assert.deepEqual(
		items.map(({ body }) => JSON.parse(body).order),
		range(5021, 60),
	);
	await visit(`queues/payments.settlement/messages/${items[0].id}`);
	await sees(page, "Replayed from payments.settlement");
	await follow(page, "See its trace");
	await sees(page.getByRole("article").first(), `as message ${items[0].id} by admin`);
	await sees(page.getByRole("article").last(), "It is in payments.settlement");
}

async function restoreThePurgedQueue({ broker, page, visit, dialog }) {
	await visit("queues/refunds?tab=departures");
	await sees(page.getByRole("row").last(), "sam");
	await follow(page, "Trash");
	await follow(page.getByRole("row", { name: /refunds/ }), "40 messages");
	await page.getByLabel("Text in the body").fill("6040");
	await columnIs(page, 2, ['{"order": 6040, "refund": 77}']);
	await press(page, "Restore…");
	await sees(dialog, "40 messages will be restored");
	await confirm(page, "Restore");
	await sees(page, "Restored 40 messages");

	assert.deepEqual(await ordersIn(broker, "refunds"), range(6001, 40));
	await follow(page, "Trash");
	await sees(page, "The trash is empty");
}

consoleTest("an operator puts three mishaps right", async (fixture) => {
	const { broker, step } = fixture;
	await broker.actOutStories();
	await step("a partner says that order 7001 never came", findTheLostOrder);
	await step("a bad release consumed and botched payments", replayTheBotchedPayments);
	await step("someone purged the wrong queue", restoreThePurgedQueue);
});
