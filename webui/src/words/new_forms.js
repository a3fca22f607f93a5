/** @type {Record<string, string>} */
export const SENTENCES = {
	"Edit…": "編集…",
	"Edit {name}": "{name} を編集",
	Inherit: "継承",
	"Inherit {name}": "{name} を継承",
	Inherited: "継承した値",
	Unchanged: "変更しない",
	"Use no password": "パスワードを使わない",
	"What is inherited comes from the most specific policy, or else the default.":
		"継承する値は、最も具体的なポリシーの値か、それがなければ既定値です。",
	"The name {name} has a space at an end, which is easily overlooked; remove it.":
		"名前 {name} の先頭か末尾に、見落としやすい空白があります。取り除いてください。",
};
