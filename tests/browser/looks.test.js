/** Every page in both themes, checked by axe. PENSTOCK_SCREENSHOTS names a folder for pictures. */

import assert from "node:assert/strict";
import { connect } from "node:net";
import { accessibilityFaults, consoleTest, logIn, PASSWORD, press, sees } from "./support.js";

const FOLDER = process.env.PENSTOCK_SCREENSHOTS;

async function furnish(broker) {
	const customers = ["Acme Tools", "Birch & Sons", "Cobalt Foods", "Delta Freight"];
	const orders = Array.from({ length: 1240 }, (_, n) => {
		const order = { order: 7001 + n, region: n % 3 ? "east" : "west", customer: customers[n % 4] };
		return { body: JSON.stringify(order), properties: { region: order.region } };
	});
	const [id] = await broker.send("incoming", {
		body: '{"invoice":88,"lines":[{"item":"SKU-012","count":3}]}',
		correlation_id: "order-7001",
		content_type: "application/json",
		properties: { region: "east", attempt: 2 },
	});
	await broker.send("orders", ...orders);
	await broker.send("payments", "a", "b");
	for (const queue of ["orders.east", "invoices"]) await broker.rest("PUT", `queues/${queue}`);
	await broker.rest("POST", "queues/incoming/move?wait=9", { to: "invoices", auto_pause: true });
	await broker.rest("POST", "queues/orders/pause", { reason: "The east's worker is being moved" });
	await broker.rest("PUT", "topics/stock/subscriptions/reports", { selector: "change < 0" });
	await broker.rest("PUT", "policies/orders.>", { max_messages: 5000, redelivery_delay_ms: 1000 });
	await broker.rest("PUT", "policies/*", { type: "queue", max_redeliveries: 3 });
	const socket = connect(broker.port, "127.0.0.1").resume().unref();
	socket.write(`CONNECT\nlogin:admin\npasscode:${PASSWORD}\nclient-id:billing\n\n\0`);
	socket.write("SUBSCRIBE\ndestination:/queue/payments\nack:client\n\n\0");
	return id;
}

for (const colorScheme of ["light", "dark"]) {
	consoleTest(`every page passes axe: ${colorScheme}`, async ({ broker, page, visit, dialog }) => {
		const look = async (name, text) => {
			await sees(page, text);
			if (FOLDER) await page.screenshot({ path: `${FOLDER}/${name}-${colorScheme}.png` });
			assert.deepEqual(await accessibilityFaults(page), [], name);
		};
		const lookAtDialog = async (name, button, text) => {
			await press(page, button);
			await look(name, text);
			await press(dialog, "Cancel");
		};

		await page.emulateMedia({ colorScheme });
		await page.goto(broker.url);
		await look("login", "Password");
		await logIn(page);
		await look("empty", "No destinations yet");
		await lookAtDialog("create", "New destination", "A queue gives");

		const id = await furnish(broker);
		for (const [name, path, text] of [
			["connections", "connections", "2 in flight"],
			["destinations", "", "orders.east"],
			["jobs", "jobs", "1 of 1"],
			["policies", "policies", "max_redeliveries = 3"],
			["topic", "topics/stock", "Durable"],
			["subscription", "topics/stock/subscriptions/reports", "No messages"],
			["message", `queues/invoices/messages/${id}`, "History"],
			["job", "queues/incoming?job=1", "Moved 1 message"],
			["missing", "queues/missing", "There is no"],
			["queue", "queues/orders", "Acme Tools"],
		]) {
			await visit(path);
			await look(name, text);
		}
		await lookAtDialog("send", "Send a message…", "One on each line");
		await lookAtDialog("priority", "Change priority…", "will get priority");
		await lookAtDialog("purge", "Delete…", "will be deleted");
		await press(page, "Move…");
		await dialog.getByLabel("Target").fill("orders.east");
		await dialog.getByLabel("Selector").fill("region = 'east'");
		await look("move", "826 messages will move");

		await visit("queues/orders.east");
		await page.getByText("Attributes").click();
		await page.getByText("dead_letter_queue").scrollIntoViewIfNeeded();
		await look("attributes", "Policy orders.>");
		await page.getByRole("button", { name: "Change…" }).first().click();
		await look("attribute", "Most messages");

		await visit("queues/invoices");
		await sees(page, "SKU-012");
		await lookAtDialog("pause", "Pause…", "Consumers only");
		await page.setViewportSize({ width: 400, height: 800 });
		await look("narrow", "SKU-012");
		assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 400);
	});
}
