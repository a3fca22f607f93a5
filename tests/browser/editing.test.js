/** Sending and editing messages alters nothing that was not touched. */

import assert from "node:assert/strict";
import { columnIs, confirm, consoleTest, follow, press, sees } from "./support.js";

function property(dialog, part, n) {
	return dialog.getByLabel(`${part} of property ${n}`, { exact: true });
}

async function addProperty(dialog, name, value, type) {
	await press(dialog, "Add a property");
	const last = (part) => dialog.getByLabel(`${part} of property`).last();
	await last("Name").fill(name);
	await last("Value").fill(value);
	if (type) await last("Type").selectOption(type);
}

/** Returns a queue's messages with every field, from an export. */
async function exported(broker, queue) {
	const { stdout } = await broker.shell(`penstock message export ${queue}`);
	return stdout.trim().split("\n").map(JSON.parse);
}

consoleTest("properties are sent with the types that are shown", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	await broker.rest("PUT", "queues/q");
	await visit("queues/q");
	await press(page, "Send a message…");
	await dialog.getByLabel("Priority").selectOption("7");
	await addProperty(dialog, "price", "19.90");
	await addProperty(dialog, "total", "100.00");
	await addProperty(dialog, "zip", "007");
	await addProperty(dialog, "ok", "true");
	await addProperty(dialog, "code", "2", "string");
	await addProperty(dialog, "huge", "9223372036854775807");
	await addProperty(dialog, "small", "300", "byte");
	assert.equal(await property(dialog, "Type", 2).inputValue(), "double");
	await press(dialog, "Send");
	await sees(dialog, "The value of small is no byte");
	await property(dialog, "Type", 7).selectOption("short");
	await broker.shell(await dialog.locator("pre").first().textContent());
	await confirm(page, "Send");

	const messages = await exported(broker, "q");
	const sent = [
		7,
		{
			price: 19.9,
			total: 100,
			zip: "007",
			ok: true,
			code: "2",
			huge: "9223372036854775807",
			small: 300,
		},
		{ price: "double", total: "double", huge: "long", small: "short" },
	];
	assert.deepEqual(
		messages.map((it) => [it.priority, it.properties, it.property_types]),
		[sent, sent],
	);
	assert.equal((await broker.rest("GET", "queues/q/count?selector=price>10")).count, 2);
});

consoleTest("an edit sends only what was changed", async ({ broker, page, visit, dialog }) => {
	const properties = { huge: "9223372036854775807", tries: 1, gone: "x", two: " a\r\nb" };
	const types = { huge: "long", tries: "short" };
	const trace = `java.lang.Error: bad${"\n\tat Shop.buy".repeat(30)}`;
	const message = { body: "a\rb\r\nc\nd", properties, property_types: types };
	const [id] = await broker.deadLetter("q", trace, message);
	await visit(`queues/DLQ/messages/${id}`);
	await sees(page, "9223372036854775807");
	assert.ok(await page.locator(".cause pre").isHidden());
	await page.getByText("java.lang.Error: bad…").click();
	assert.equal(await page.locator(".cause pre").innerText(), trace);

	await press(page, "Edit and resend…");
	await dialog.getByLabel("Body").fill("a\nmended\nc\nd");
	await property(dialog, "Value", 2).fill("2");
	await press(dialog, "Remove property 3");
	await broker.rest("POST", "queues/DLQ/reprioritize?wait=20", { priority: 9 });
	await confirm(page, "Replace it");

	await follow(page, id);
	await follow(page, "See the original");
	await sees(page.locator("pre"), /^a\s+b\s+c\s+d$/);
	const [after] = await exported(broker, "q");
	assert.deepEqual(
		[after.priority, after.body, after.properties, after.property_types],
		[9, "a\rmended\r\nc\nd", { huge: properties.huge, two: properties.two, tries: 2 }, types],
	);
});

consoleTest("text is listed, shown and edited in its character set", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const message = (charset, hex) => ({
		content_type: `text/plain; charset=${charset}`,
		body_base64: Buffer.from(hex, "hex").toString("base64"),
	});
	const [shiftJis, , bigEndian] = await broker.send(
		"q",
		message("Shift_JIS", "928d95b6"),
		message("ISO-2022-JP", "1b2442436d4a381b2842"),
		message("UTF-16", "feff6ce86587"),
	);
	await visit("queues/q");
	await columnIs(page, 4, ["注文", "注文", "注文"]);
	await follow(page, bigEndian);
	await sees(page.locator("pre"), /^注文$/);

	await visit(`queues/q/messages/${shiftJis}`);
	await sees(page, "charset=Shift_JIS");
	await press(page, "Edit and resend…");
	await dialog.getByLabel("Body").fill("文é");
	await press(dialog, "Replace it");
	await sees(dialog, 'Shift_JIS has no character "é"');
	await dialog.getByLabel("Body").fill("文1");
	await confirm(page, "Replace it");
	await sees(page.locator("pre"), "文1");
	assert.equal((await broker.messages("q"))[0].body_base64, message("", "95b631").body_base64);
});

consoleTest("an edit converts to a new character set, and states its limits", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const xml = (text) => `<?xml version="1.0" encoding="Shift_JIS"?><a>${text}</a>`;
	const [labelled, declared, long] = await broker.send(
		"q",
		{ body_text: "注文", content_type: "text/plain; charset=Shift_JIS" },
		xml("x"),
		"x".repeat(300 * 1024),
	);
	const edit = async (id) => {
		await visit(`queues/q/messages/${id}`);
		await press(page, "Edit and resend…");
	};

	await edit(labelled);
	await dialog.getByLabel("Content type").fill("text/plain; charset=UTF-8");
	await confirm(page, "Replace it");

	await edit(declared);
	await dialog.getByLabel("Body").fill(xml("注"));
	await sees(dialog, "stored as UTF-8, whatever its XML declaration says");
	await dialog.getByLabel("Content type").fill("application/xml; charset=Shift_JIS");
	await dialog.getByText("stored as UTF-8").waitFor({ state: "detached" });
	await confirm(page, "Replace it");

	const [converted, encoded] = await exported(broker, "q");
	assert.equal(converted.body, "注文");
	assert.equal(atob(encoded.body_base64), xml("\x92\x8d"));

	await edit(long);
	await sees(dialog, /has 300.*KiB, and the console edits at most 256.*KiB/);
});

consoleTest("repairs leave JMS maps and objects unchanged", async (fixture) => {
	const { broker, page, visit, dialog } = fixture;
	const bodies = async (queue) =>
		(await exported(broker, queue)).map((it) => [it.body_type, it.body_base64]);
	await broker.rest("PUT", "queues/orders", { max_redeliveries: 0 });
	await broker.rest("PUT", "queues/fixed");
	await broker.python("support.jms_bodies", broker.port);
	const sent = await bodies("orders");
	const { lease, items } = await broker.rest("POST", "queues/orders/receive", { limit: 3 });
	await broker.rest("POST", "queues/orders/settle", { lease, outcome: "nack" });

	for (const { id } of [items[0], items[2]]) {
		await visit("queues/DLQ");
		await follow(page, id);
		await press(page, "Edit and resend…");
		await sees(dialog, "This body cannot be edited as text");
		await addProperty(dialog, "mended", "true");
		await dialog.getByLabel("Return it to orders").uncheck();
		await confirm(page, "Replace it");
	}
	await visit("queues/DLQ");
	await sees(page, "Java object");
	await press(page, "Retry…");
	await confirm(page, "Retry");
	await sees(page, "Retried 3 messages");
	await visit("queues/orders");
	await sees(page.locator("h1"), "orders");
	await sees(page, "Java object");
	await press(page, "Move…");
	await dialog.getByLabel("Target", { exact: true }).fill("fixed");
	await confirm(page, "Move");
	await sees(page, "Moved 3 messages");

	assert.deepEqual(await bodies("fixed"), sent);
	assert.deepEqual(
		(await broker.messages("fixed")).map((it) => [it.body_type, it.properties.mended]),
		[
			["map", true],
			["stream", undefined],
			["object", true],
		],
	);
});
