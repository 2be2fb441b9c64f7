// Fuzzes what the playground reads from a text: a pasted program, and the arguments of its kernel.

import { readFileSync, readdirSync } from "node:fs";
import { jobFor } from "../../web/playground/job.js";
import { treeOf } from "../../web/playground/syntax.js";
import { fuzz } from "./tokens.mjs";

const docs = new URL("../../docs/", import.meta.url);
const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));
const manual = pages
  .map((name) => readFileSync(new URL(name, docs), "utf8"))
  .join("");
const seeds = [...manual.matchAll(/```js\n(.*?)```/gs)].map(([, text]) =>
  text.replace(/\/\/.*/g, ""),
);

fuzz(seeds, (text) => {
  jobFor(text, { name: "image", bitmap: { width: 4, height: 2 } });
  // It leaves other texts to the compiler, but they are not worth mutating again.
  if (!text.includes("createKernel")) throw new Error("no program");
  try {
    treeOf(text);
  } catch (cause) {
    throw new Error("no JavaScript", { cause });
  }
});
