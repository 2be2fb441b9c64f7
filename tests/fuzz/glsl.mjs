// Fuzzes the translation of native functions from GLSL: `node glsl.mjs SECONDS`. It changes the
// tokens of the tests' functions. A refusal must be a plain Error, and a result must parse.

import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import { Program } from "../../web/node/glsl/program.js";

const MOST_KEPT = 5000;
const MOST_TOKENS = 600;

const tests = readFileSync(
  new URL("../../web/test/glsl.test.js", import.meta.url),
  "utf8",
);
const texts = [...tests.matchAll(/`([^`$]*;)`/g)].map(([, text]) =>
  (text.includes("return vec4")
    ? `vec4 f(float x, int n) {\n${text}\n}`
    : text
  ).match(/[\w.]+|[-+*/%&|^<>=!]+|\n|\S/g),
);

let seed = 1;
const below = (bound) => (seed = (seed * 16807) % 2147483647) % bound;
const pick = (list) => list[below(list.length)];

function mutated(tokens) {
  const donor = below(2) ? tokens : pick(texts);
  const from = below(donor.length + 1);
  const piece = below(20)
    ? donor.slice(from, from + pick([0, 1, 1, 1, 2, 3, 8]))
    : [String.fromCharCode(below(300))];
  const at = below(tokens.length + 1);
  return [
    ...tokens.slice(0, at),
    ...piece,
    ...tokens.slice(at + pick([0, 1, 1, 1, piece.length])),
  ];
}

const findings = new Set();
let [tried, translated] = [0, 0];
while (process.cpuUsage().user < process.argv[2] * 1e6) {
  const tokens = mutated(below(3) ? pick(texts) : mutated(pick(texts)));
  tried++;
  try {
    new Script(new Program(tokens.join(" ")).code);
    translated++;
    if (
      texts.length < MOST_KEPT &&
      tokens.length < MOST_TOKENS &&
      tokens.length > 9
    )
      texts.push(tokens);
  } catch (error) {
    if (error.name === "Error" || findings.has(error.message)) continue;
    findings.add(error.message);
    console.log(tokens.join(" "), "\n", error.stack.slice(0, 600), "\n");
  }
}
console.log(
  `${tried} texts, of which ${translated} were translated, and ${findings.size} findings`,
);
process.exitCode = findings.size > 0 ? 1 : 0;
