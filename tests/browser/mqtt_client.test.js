/** MQTT.js in a web page, with its defaults and with MQTT 5. */

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { consoleTest, PASSWORD } from "./support.js";

const MQTTJS = new URL("../node_modules/mqtt/dist/mqtt.min.js", import.meta.url);

/** Runs in the page. It sends itself a message with each QoS, and describes what arrives. */
async function sendAndReceive([url, options]) {
	const client = await globalThis.mqtt.connectAsync(url, options, false);
	await client.subscribeAsync("plant/+/temp", { qos: 2 });
	const received = [];
	for (const [qos, payload] of ["温度 🚀", "", "x".repeat(300_000)].entries()) {
		const arrival = new Promise((resolve) => client.once("message", (...all) => resolve(all)));
		const properties = { userProperties: { unit: ["C", "K"] } };
		await client.publishAsync("plant/1.a/temp", payload, { qos, properties });
		const [topic, body, packet] = await arrival;
		const units = packet.properties?.userProperties.unit;
		received.push([topic, packet.qos, body.toString() === payload, units]);
	}
	await client.endAsync();
	return received;
}

consoleTest("MQTT.js sends and receives in a web page", async ({ broker, page }) => {
	await page.addScriptTag({ path: fileURLToPath(MQTTJS) });
	const url = `ws://127.0.0.1:${broker.port}/mqtt`;
	const login = { username: "admin", password: PASSWORD };
	const run = (options) => page.evaluate(sendAndReceive, [url, options]);
	const expected = (units) => [0, 1, 2].map((qos) => ["plant/1.a/temp", qos, true, units]);

	assert.deepEqual(await run(login), expected(undefined));
	assert.deepEqual(await run({ ...login, protocolVersion: 5 }), expected(["C", "K"]));
	await assert.rejects(run({}), /Bad username or password/);
});
