/** A point from pasted text: degrees in the usual spellings, or a link from a web map. */

const DECIMAL = String.raw`[-+]?\d+(?:\.\d+)?`;
const LAT = `(?<lat>${DECIMAL})`;
const LON = `(?<lon>${DECIMAL})`;
// Text that says which axis is which. Where several match, the first wins.
const MARKED = [
  `[?&](?:q|query|coordinate|marker)=(?:loc:)?${LAT},[ +]*${LON}(?:[&#,]|$)`, // Google, Apple
  `/maps/(?:search|place)/${LAT},[ +]*${LON}(?:[/?]|$)`, // Google
  `.*!3d${LAT}!4d${LON}`, // Google
  `sp=point\\.${LAT}_${LON}`, // Bing
  `^geo:${LAT},${LON}(?:[,;]|\\?z=|$)`,
  `point\\s*\\(\\s*${LON}\\s+${LAT}\\s*\\)`, // WKT
  `"coordinates"\\s*:\\s*\\[\\s*${LON}\\s*,\\s*${LAT}`, // GeoJSON
  // OpenStreetMap's marker, and named values in either order.
  `^(?=.*\\bm?lat(?:itude)?["\\s:=]+${LAT}(?![.,°]?\\d|\\s*[°NS]))(?=.*\\bm?(?:lon|lng|long|longitude)["\\s:=]+${LON}(?![.,°]?\\d|\\s*[°EW]))`,
];
// Links that give only the middle of what was on screen.
const VIEWS = [
  `/@${LAT},${LON}`, // Google
  `[#&]map=[\\d.]+/${LAT}/${LON}`, // OpenStreetMap
  `[?&]cp=${LAT}~${LON}`, // Bing
  `[?&](?:ll|center|map)=${LAT},${LON}`, // Apple, HERE
  `#[\\d.]+/${LAT}/${LON}`, // Leaflet, MapLibre
];

const PART = String.raw`\d+(?:\.\d+)?`;
const ANGLE = new RegExp(`^([NSEW]?) ?([-+]?)(${PART})(?: (${PART}))?(?: (${PART}))? ?([NSEW]?)$`);
// Where one angle ends and the next begins. The first that gives two angles wins.
const BREAKS = [/[,;/]/, /(?<=\d ?[NSEW])/, /(?=[NSEW] ?\d)/, / /, / (?=[-+]?[\d.]+°)/];

const UNREADABLE = "No point could be read in that. Give degrees, like 47.38, 8.49, or a map's link to a point.";
const BAD_LINK = "That link holds no coordinates. Open it, then copy the point's coordinates or the full address.";
const OUT_OF_RANGE = "Those are not degrees of latitude and longitude. Give WGS 84 degrees, like 47.38, 8.49.";

function firstMatch(patterns, text) {
  const found = patterns.map((pattern) => new RegExp(pattern, "is").exec(text)).find(Boolean);
  return found && [Number(found.groups.lat), Number(found.groups.lon)];
}

/** Degrees, and perhaps minutes, seconds and a hemisphere. */
function angleOf(text) {
  const found = ANGLE.exec(text.replace(/[°'":\s]+/g, " ").trim());
  if (!found) return null;
  const [, before, sign, degrees, minutes, seconds, after] = found;
  const hasInnerFraction = (minutes && degrees.includes(".")) || (seconds && minutes.includes("."));
  if ((before && after) || hasInnerFraction || minutes >= 60 || seconds >= 60) return null;
  const side = before || after;
  const size = Number(degrees) + (minutes ?? 0) / 60 + (seconds ?? 0) / 3600;
  const isNegative = sign === "-" || side === "S" || side === "W";
  return { degrees: isNegative ? -size : size, axis: { N: "lat", S: "lat", E: "lon", W: "lon" }[side] };
}

function pairOf(text) {
  let plain = text
    .toUpperCase()
    .replace(/[()[\]]/g, "")
    .replace(/[º˚]/g, "°");
  plain = plain
    .replace(/[′’″”]/g, "'")
    .replace(/\s+/g, " ")
    .trim();
  // Without a decimal point, a comma between digits is a decimal comma: "47,38" is half a pair.
  if (!plain.includes(".")) plain = plain.replace(/(\d),(\d+)/g, "$1.$2");
  for (const pattern of BREAKS) {
    const angles = plain.split(pattern).map(angleOf);
    if (angles.length !== 2 || angles.includes(null)) continue;
    const [first, second] = angles;
    if (first.axis && first.axis === second.axis) return null;
    const pair = [first.degrees, second.degrees];
    return first.axis === "lon" || second.axis === "lat" ? pair.reverse() : pair;
  }
  return null;
}

export function isOnEarth([lat, lon]) {
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 180;
}

/** Returns the [lat, lon] `point`, and any `doubt` about it. An error's message is for the labeller. */
export function parsePoint(pasted) {
  const unescaped = pasted.replace(/%[2-7][\da-f]/gi, decodeURIComponent);
  const text = unescaped.trim().replace(/[−–]/g, "-");
  const exact = firstMatch(MARKED, text) ?? pairOf(text);
  const point = exact ?? firstMatch(VIEWS, text);
  if (!point) throw new Error(/^https?:/i.test(text) ? BAD_LINK : UNREADABLE);
  if (isOnEarth(point)) {
    return {
      point,
      doubt: exact ? "" : "That link gives only the middle of the map's view. Check that it is the place.",
    };
  }
  point.reverse();
  if (!isOnEarth(point)) throw new Error(OUT_OF_RANGE);
  return { point, doubt: "The first number is too large for a latitude, so it was read as the longitude." };
}
