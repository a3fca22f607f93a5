/** JavaScript's stock clients: stompjs in a web page, and rhea in Node. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import rhea from "rhea";
import { consoleTest, PASSWORD } from "./support.js";

const STOMPJS = new URL("../node_modules/@stomp/stompjs/bundles/stomp.umd.js", import.meta.url);

/** Runs in the page. It sends text and bytes, and acknowledges three messages. */
function sendAndReceive([brokerURL, passcode]) {
	const received = [];
	return new Promise((resolve, reject) => {
		const client = new globalThis.StompJs.Client({
			brokerURL,
			connectHeaders: { login: "admin", passcode },
			onStompError: (frame) => reject(new Error(frame.body)),
			onDisconnect: () => resolve(received),
		});
		const onMessage = (message) => {
			const size = message.binaryBody.length;
			received.push(size > 99 ? [size, message.binaryBody.at(-1)] : message.body);
			message.ack();
			if (received.length === 3) client.deactivate();
		};
		client.onConnect = () => {
			const destination = "/queue/chat";
			client.subscribe(destination, onMessage, { ack: "client-individual" });
			client.publish({ destination, body: "注文 🚀" });
			client.publish({ destination, binaryBody: new Uint8Array(300_000).fill(255) });
		};
		client.activate();
	});
}

consoleTest("stompjs sends and receives in a web page", async ({ broker, page }) => {
	await broker.send("chat", "from REST");
	await page.addScriptTag({ path: fileURLToPath(STOMPJS) });

	const url = `ws://127.0.0.1:${broker.port}/ws`;
	const received = await page.evaluate(sendAndReceive, [url, PASSWORD]);

	assert.deepEqual(received, ["from REST", "注文 🚀", [300_000, 255]]);
	assert.deepEqual(await broker.bodies("chat"), []);
});

consoleTest("rhea sends, selects, rejects and gets its reply", async ({ broker }) => {
	const login = { username: "admin", password: PASSWORD, reconnect: false };
	const connection = rhea.connect({ host: "127.0.0.1", port: broker.port, ...login });
	const next = async (link) => (await once(link, "message"))[0];
	const inbox = connection.open_receiver({ source: { dynamic: true } });
	await once(inbox, "receiver_open");
	const relay = connection.open_sender({ target: {} });
	await once(relay, "sendable");
	for (const n of [1, 2, 3]) {
		const request = { to: "orders", reply_to: inbox.source.address, durable: true };
		relay.send({ ...request, application_properties: { n }, body: { n, items: ["é"] } });
		await once(relay, "accepted");
	}

	const source = { address: "orders", filter: rhea.filter.selector("n > 1") };
	const orders = connection.open_receiver({ source, autoaccept: false, credit_window: 0 });
	orders.add_credit(1);
	const second = await next(orders);
	second.delivery.accept();
	relay.send({ to: second.message.reply_to, body: second.message.body });
	assert.deepEqual((await next(inbox)).message.body, { n: 2, items: ["é"] });
	orders.add_credit(1);
	(await next(orders)).delivery.reject({ condition: "app:unknown", description: "No such item" });
	const dead = await next(connection.open_receiver("DLQ"));
	connection.close();
	await once(connection, "connection_close");

	assert.match(dead.message.application_properties.PenstockDeadLetterCause, /No such item/);
	assert.deepEqual((await broker.bodies("orders")).map(JSON.parse), [{ n: 1, items: ["é"] }]);
});
