// Fuzzes the translation of native functions from GLSL, whose result must parse.

import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import { Program } from "../../web/node/glsl/program.js";
import { fuzz } from "./tokens.mjs";

const tests = readFileSync(
  new URL("../../web/test/glsl.test.js", import.meta.url),
  "utf8",
);
const seeds = [...tests.matchAll(/`([^`$]*;)`/g)].map(([, text]) =>
  text.includes("return vec4") ? `vec4 f(float x, int n) {\n${text}\n}` : text,
);

fuzz(seeds, (text) => new Script(new Program(text).code));
