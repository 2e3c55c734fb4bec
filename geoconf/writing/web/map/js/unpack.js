/** The reverse of packing.py: named columns from one block of compressed base64. */

import { byId } from "geoconf/dom.js";

const NO_DEGREES = -(2 ** 31);
export const UNITS_A_DEGREE = 1e7;

const READERS = {
  u1: (buffer) => new Uint8Array(buffer),
  i4: (buffer) => new Int32Array(buffer),
  f4: (buffer) => new Float32Array(buffer),
  degrees,
  text: (buffer) => text(buffer).split("\0"),
  json: (buffer) => JSON.parse(text(buffer)),
};

function text(buffer) {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(buffer);
}

function degrees(buffer) {
  const units = new Float64Array(new Int32Array(buffer));
  return units.map((value) => (value === NO_DEGREES ? NaN : value / UNITS_A_DEGREE));
}

function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

async function unpackColumn([name, [kind, base64]]) {
  const compressed = new Response(bytesOf(base64)).body;
  const stream = compressed.pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  return [name, READERS[kind](buffer)];
}

export async function unpackColumns() {
  const blocks = JSON.parse(byId("geoconf-data").textContent);
  const columns = await Promise.all(Object.entries(blocks).map(unpackColumn));
  return Object.fromEntries(columns);
}
