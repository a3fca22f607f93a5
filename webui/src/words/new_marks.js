/** @type {Record<string, string>} */
export const SENTENCES = {
	"Durable subscriptions that go with it: {n}.": "一緒に削除される永続サブスクリプション: {n} 件。",
	"No progress has been reported since {time}. The job goes on by itself once its node and the store are back.":
		"{time} 以降、進捗の報告がありません。ノードとストアが復旧すると、ジョブは自動的に再開します。",
	"Name one to reach only that one.": "指定すると、そのサブスクリプションだけに届きます。",
};
