import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		languageOptions: { globals: globals.browser },
		rules: {
			eqeqeq: "error",
			"max-len": ["error", { code: 100, tabWidth: 2 }],
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			"no-restricted-syntax": [
				"error",
				{
					selector: "Identifier[name=/^(inner|outer|insertAdjacent|dangerouslySetInner)HTML$/]",
					message: "Users' text must stay text; use the html template.",
				},
			],
		},
	},
	{ files: ["tests/**"], languageOptions: { globals: globals.node } },
];
