/** @type {Record<string, string>} */
export const SENTENCES = {
	Menu: "メニュー",
	"Sort by": "並べ替え",
};
