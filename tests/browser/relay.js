/**
 * An HTTP proxy between the browser and the broker. It records each change, and can lose a response
 * or stall an upload.
 */

import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { logIn } from "./support.js";

export class Relay {
	/** The Idempotency-Key of each change, in order. */
	keys = [];
	/** If set, the next change reaches the broker, but the browser gets a 502. */
	losesAnswer = false;
	/** Only this many bytes of the next change's body reach the broker. */
	stallsAfter = Infinity;

	/** Logs the page in through a new proxy. */
	static async open(broker, page) {
		const relay = new Relay();
		const server = createServer((asked, answer) =>
			relay.pass(broker, asked, answer).catch(() => answer.destroy()),
		);
		await once(server.listen(0, "127.0.0.1").unref(), "listening");
		relay.url = `http://127.0.0.1:${server.address().port}`;
		await page.goto(relay.url);
		await logIn(page);
		await page.locator(".top").waitFor();
		return relay;
	}

	async pass(broker, asked, answer) {
		const { method, url, headers } = asked;
		const body = await buffer(asked);
		const isPreview = /dry_run(=|":)true/.test(url + body.subarray(0, 4096));
		const isChange = method !== "GET" && !isPreview && !/\/(session|test)$/.test(url);
		const loses = isChange && this.losesAnswer;
		const passed = isChange ? this.stallsAfter : Infinity;
		if (isChange) {
			this.keys.push(headers["idempotency-key"]);
			[this.losesAnswer, this.stallsAfter] = [false, Infinity];
		}
		const onward = request(broker.url + url, { method, headers, agent: false });
		onward.on("error", () => answer.destroy());
		answer.on("close", () => onward.destroy());
		if (passed < body.length) onward.write(body.subarray(0, passed));
		else onward.end(body);
		const [response] = await once(onward, "response");
		if (loses) answer.writeHead(502).end("The gateway lost the answer.");
		else response.pipe(answer.writeHead(response.statusCode, response.headers));
	}
}
