/** Which rows answer a search, whatever its case and accents. */

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

/** Folding a million texts at once is far quicker than one by one. */
function allFolded(texts) {
  return folded(texts.join("\0")).split("\0");
}

export class Matcher {
  constructor(data) {
    this.data = data;
    this.ids = allFolded(data.id);
    this.labels = allFolded(data.label);
  }

  /** The marks that match best, best first. */
  find(query, most) {
    const { data, ids, labels } = this;
    const wanted = folded(query);
    const words = wanted.split(/\s+/);
    const hasExactId = (mark) => data.id[mark] === query;
    const equals = (mark) => ids[mark] === wanted || labels[mark] === wanted;
    const contains = (mark) => ids[mark].includes(wanted) || labels[mark].includes(wanted);
    const hasEveryWord = (mark) => words.every((word) => labels[mark].includes(word));

    const tests = [hasExactId, equals, contains];
    if (words.length > 1) tests.push(hasEveryWord);
    const found = new Set(tests.flatMap((test) => data.marksWhere(test, most)));
    return [...found].slice(0, most);
  }
}
