/** How the console shows consumers, and the XA branches that hold messages. */

import assert from "node:assert/strict";
import { connect } from "node:net";
import { columnIs, confirm, consoleTest, PASSWORD, press, sees } from "./support.js";

function subscriber(broker, clientId) {
	const socket = connect(broker.port, "127.0.0.1")
		.resume()
		.unref()
		.on("error", () => {});
	socket.write(`CONNECT\nlogin:admin\npasscode:${PASSWORD}\nclient-id:${clientId}\n\n\0`);
	socket.write("SUBSCRIBE\ndestination:/topic/orders\ndurable-subscription-name:feed\n\n\0");
}

consoleTest(
	"each destination lists its own consumers, and names the messages that none of them takes",
	async ({ broker, page, visit }) => {
		const from = (region) => ({ body: region, properties: { region } });
		await broker.send("orders", ...["west", "west", "west", "east", "east"].map(from));
		broker.consumer("orders", "selector:region = 'east'\nprefetch-count:1\n");
		subscriber(broker, "billing");
		subscriber(broker, "shipping");
		await visit("connections");
		await sees(page, "billing:feed");
		await sees(page, "shipping:feed");

		await visit("topics/orders/subscriptions/billing%3Afeed?tab=consumers");
		await columnIs(page, 2, ["adminbilling"]);
		await visit("queues/orders?tab=consumers");
		await columnIs(page, 2, ["admin"]);

		await sees(page, "No consumer's selector matches 3 messages");
		assert.equal(await page.getByRole("button", { name: "Move them…" }).count(), 0);
	},
);

consoleTest(
	"a forced transaction shows its XID, queues and counts, before and after",
	async ({ broker, page, visit, dialog }) => {
		await broker.python("support.prepare_branch", broker.port, "orders");
		const [{ xid }] = (await broker.rest("GET", "transactions")).items;
		const facts = [`${xid.format}:${xid.global}:${xid.branch}`, "orders", "1", "0"];
		const shown = async () => (await dialog.getByRole("definition").allTextContents()).slice(1, 5);
		await visit("transactions");

		await press(page, "Commit…");
		await sees(dialog, "Prepared");
		assert.deepEqual(await shown(), facts);
		await press(dialog, "Commit");
		await sees(dialog, "Forced commit");
		assert.deepEqual(await shown(), facts);
		await confirm(page, "Close");

		await sees(page, "Forced commit");
		assert.deepEqual((await page.locator("tbody td").allTextContents()).slice(2, 6), facts);
	},
);
