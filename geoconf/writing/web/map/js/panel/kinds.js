/** What each status means, for a reader who does not know the files' field values. */

/** Undefined for a comparison's kinds of change, whose labels are plain already. */
export function meaningOf(data, category) {
  const region = ["circle", "widened"].includes(data.regionKind) ? "circle" : "region";
  const meanings = {
    covered: `Real place inside its ${region}`,
    missed: `Real place outside its ${region}`,
    unchecked: "Real place not known",
    unbounded: "No radius yet: too few labels",
    abstained: "Geocoder gave no answer",
  };
  return meanings[data.categories[category]];
}
