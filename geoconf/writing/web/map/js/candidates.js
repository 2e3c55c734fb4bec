/** A row's candidates after its first, from the columns of packing.py. */

/** In order of `rank`. Each has a `place`, a `point` or null, and its metres `fromPin` and `fromTruth`, or NaN. */
export function candidatesOf(data, mark) {
  if (!data.candidateRow) return [];
  const row = data.rowNo[mark];
  const found = [];
  for (let at = data.candidateRow.indexOf(row); data.candidateRow[at] === row; at++) {
    const point = [data.candidateLat[at], data.candidateLon[at]];
    found.push({
      rank: data.candidateRank[at],
      place: data.candidatePlace[at],
      point: point.some(Number.isNaN) ? null : point,
      fromPin: data.candidateFromPin[at],
      fromTruth: data.candidateFromTruth[at],
    });
  }
  return found;
}
