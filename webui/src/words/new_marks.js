/** @type {Record<string, string>} */
export const SENTENCES = {
	"Durable subscriptions that go with it: {n}.": "一緒に削除される永続サブスクリプション: {n} 件。",
	"No progress has been reported since {time}. A job goes on by itself after a restart or a takeover.":
		"{time} 以降、進捗の報告がありません。ジョブは再起動や引き継ぎの後、自動的に再開します。",
	"Name one to reach only that one.": "指定すると、そのサブスクリプションだけに届きます。",
};
