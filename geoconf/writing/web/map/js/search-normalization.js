/** Text as a plain keyboard would type it: no case, accents or punctuation. */

// Unicode does not take these apart into a letter and an accent.
const PLAIN_FORMS = {
  o: "ø",
  l: "ł",
  d: "đð",
  h: "ħ",
  i: "ı",
  t: "ŧ",
  n: "ŋ",
  e: "ə",
  σ: "ς",
  ss: "ß",
  ae: "æ",
  oe: "œ",
  th: "þ",
  "": "'‘’‚‛ʻʼʾʿ′`",
};
const PLAIN = new Map();
for (const [plain, letters] of Object.entries(PLAIN_FORMS)) {
  for (const letter of letters) PLAIN.set(letter, plain);
}
const SPECIAL = new RegExp(`[${[...PLAIN.keys()].join("")}]`, "g");

// NUL parts one row's text from the next.
const BETWEEN_WORDS = /[^\p{L}\p{N}\0]+/gu;

/** Apostrophes go, and other punctuation parts words as a space does. */
export function folded(text) {
  // An acute accent that stands for an apostrophe would come apart into a space and a mark.
  const apart = text.replaceAll("´", "'").normalize("NFKD");
  const bare = apart.replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(SPECIAL, (letter) => PLAIN.get(letter)).replace(BETWEEN_WORDS, " ");
}
