// A fuzzer for parsers in JavaScript, which changes the tokens of some texts. The program's argument
// says for how many seconds. A refusal must be a plain Error, and anything else is a finding.

const MOST_KEPT = 5000;
const MOST_TOKENS = 600;

let seed = 1;
const below = (bound) => (seed = (seed * 16807) % 2147483647) % bound;
const pick = (list) => list[below(list.length)];

function mutated(tokens, texts) {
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

export function fuzz(seeds, parse) {
  const texts = seeds.map((text) =>
    text.match(/'[^'\n]*'|[\w.]+|[-+*/%&|^<>=!]+|\n|\S/g),
  );
  const findings = new Set();
  let [tried, accepted] = [0, 0];
  while (process.cpuUsage().user < process.argv[2] * 1e6) {
    const tokens = mutated(
      below(3) ? pick(texts) : mutated(pick(texts), texts),
      texts,
    );
    tried++;
    try {
      parse(tokens.join(" "));
      accepted++;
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
    `${tried} texts, of which ${accepted} were accepted, and ${findings.size} findings`,
  );
  process.exitCode = findings.size > 0 ? 1 : 0;
}
