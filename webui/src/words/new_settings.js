/** @type {Record<string, string>} */
export const SENTENCES = {};
