/** Text as a plain keyboard would type it: no case, no accents, straight quotes. */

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
  "'": "‘’‚‛ʻʼʾʿ′`´",
  '"': "“”„«»",
  "-": "‐‑‒–—−",
};
const PLAIN = new Map();
for (const [plain, letters] of Object.entries(PLAIN_FORMS)) {
  for (const letter of letters) PLAIN.set(letter, plain);
}
const SPECIAL = new RegExp(`[${[...PLAIN.keys()].join("")}]`, "g");

export function folded(text) {
  // An acute accent that stands for an apostrophe would come apart into a space and a mark.
  const apart = text.replaceAll("´", "'").normalize("NFKD");
  const bare = apart.replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(SPECIAL, (letter) => PLAIN.get(letter));
}
